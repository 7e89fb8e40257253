//! The driver's settings, which reach it through the environment.

use std::ffi::OsString;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use lanecraft_cpu::{FindingKind, SUBGROUP_SIZES};

const SUBGROUP_SIZE: &str = "LANECRAFT_SUBGROUP_SIZE";
const DEVICE_TYPE: &str = "LANECRAFT_DEVICE_TYPE";
const CHECK: &str = "LANECRAFT_CHECK";
const ALLOW: &str = "LANECRAFT_ALLOW";
const CAPTURE: &str = "LANECRAFT_CAPTURE";
const DISPATCHES: &str = "LANECRAFT_DISPATCHES";
const JOURNAL: &str = "LANECRAFT_JOURNAL";

/// How the driver behaves in one process.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The device's only subgroup size. With none it is 32, and a pipeline may require any from 4 to 128.
    pub subgroup_size: Option<u32>,
    /// What the device says that it is.
    pub device_type: DeviceType,
    /// Whether dispatches run under the checker.
    pub check: bool,
    /// The kinds of finding not to report.
    pub allow: Vec<FindingKind>,
    /// The folder in which to save dispatches.
    pub capture: Option<PathBuf>,
    /// Which to save. With none: under the checker those with a new error, and else each pipeline's first.
    pub dispatches: Option<Dispatches>,
    /// The file to which each [`Event`](crate::Event) is added. With none, findings go to standard error.
    pub journal: Option<PathBuf>,
}

impl Settings {
    /// The environment variables that give a process these settings. An empty one counts as unset.
    pub fn variables(&self) -> [(&'static str, OsString); 7] {
        let allow: Vec<_> = self.allow.iter().map(|kind| kind.name()).collect();
        [
            (SUBGROUP_SIZE, self.subgroup_size.map(|size| size.to_string()).unwrap_or_default().into()),
            (DEVICE_TYPE, self.device_type.to_string().into()),
            (CHECK, u8::from(self.check).to_string().into()),
            (ALLOW, allow.join(",").into()),
            (CAPTURE, self.capture.clone().unwrap_or_default().into()),
            (DISPATCHES, self.dispatches.as_ref().map(ToString::to_string).unwrap_or_default().into()),
            (JOURNAL, self.journal.clone().unwrap_or_default().into()),
        ]
    }

    /// Reads a subgroup size that is on offer.
    pub fn parse_subgroup_size(text: &str) -> Result<u32, String> {
        text.parse()
            .ok()
            .filter(|size| SUBGROUP_SIZES.contains(size))
            .ok_or_else(|| format!("the sizes are {SUBGROUP_SIZES:?}"))
    }

    pub(crate) fn of_process() -> Result<&'static Self, &'static String> {
        static SETTINGS: LazyLock<Result<Settings, String>> = LazyLock::new(|| {
            let switch = |text: &str| ["0", "1"].contains(&text).then_some(text == "1").ok_or("give 0 or 1".into());
            Ok(Settings {
                subgroup_size: parsed(SUBGROUP_SIZE, Settings::parse_subgroup_size)?,
                device_type: parsed(DEVICE_TYPE, str::parse)?.unwrap_or_default(),
                check: parsed(CHECK, switch)?.unwrap_or_default(),
                allow: parsed(ALLOW, |text| text.split(',').map(str::parse).collect())?.unwrap_or_default(),
                capture: variable(CAPTURE).map(PathBuf::from),
                dispatches: parsed(DISPATCHES, str::parse)?,
                journal: variable(JOURNAL).map(PathBuf::from),
            })
        });
        SETTINGS.as_ref()
    }
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn parsed<T>(name: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
    let read =
        |value: OsString| parse(&value.to_string_lossy()).map_err(|cause| format!("{name} is {value:?}: {cause}"));
    variable(name).map(read).transpose()
}

/// A `VkPhysicalDeviceType`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum DeviceType {
    #[default]
    Cpu,
    Discrete,
    Integrated,
    Virtual,
    Other,
}

impl fmt::Display for DeviceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Takes Vulkan's own spellings too, such as `discrete-gpu` and `DISCRETE_GPU`.
impl FromStr for DeviceType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().replace('_', "-").trim_end_matches("-gpu") {
            "cpu" => Ok(Self::Cpu),
            "discrete" | "gpu" => Ok(Self::Discrete),
            "integrated" => Ok(Self::Integrated),
            "virtual" => Ok(Self::Virtual),
            "other" => Ok(Self::Other),
            _ => Err("the types are cpu, discrete, integrated, virtual and other".into()),
        }
    }
}

/// Numbers of dispatches, from 1: `all`, or a list such as `3,10-12,500-`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispatches(Vec<RangeInclusive<u64>>);

impl Dispatches {
    pub(crate) fn contains(&self, number: u64) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }
}

impl fmt::Display for Dispatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self.0.iter().map(|range| format!("{}-{}", range.start(), range.end())).collect::<Vec<_>>().join(","),
        )
    }
}

impl FromStr for Dispatches {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = if part == "all" { ("1", "") } else { part.split_once('-').unwrap_or((part, part)) };
            let range = first.parse().ok()?..=if last.is_empty() { u64::MAX } else { last.parse().ok()? };
            (*range.start() > 0 && !range.is_empty()).then_some(range)
        };
        let ranges = text.split(',').map(|part| range(part.trim())).collect::<Option<_>>();
        ranges.map(Self).ok_or_else(|| "give `all`, or numbers from 1 and ranges, such as 3,10-12,500-".into())
    }
}
