//! `lanecraft devices`.

use lanecraft::{DeviceDescription, Result};

use crate::options::Format;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// How to print results
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
}

pub fn main(args: &Args) -> Result<()> {
    let devices = lanecraft::devices();
    if args.format == Format::Json {
        return terminal::json(&serde_json::json!({ "devices": devices }));
    }
    let header = ["device", "subgroup sizes [default]", "description"].map(str::to_owned);
    terminal::lines(terminal::table(&[header].into_iter().chain(devices.iter().map(row)).collect::<Vec<_>>()))
}

fn row(device: &DeviceDescription) -> [String; 3] {
    let size = |&size: &u32| if Some(size) == device.subgroup_size { format!("[{size}]") } else { size.to_string() };
    let sizes = device.subgroup_sizes.iter().map(size).collect::<Vec<_>>().join(" ");
    [
        device.name.to_string(),
        if device.available { sizes } else { "not available".to_owned() },
        device.description.clone(),
    ]
}
