//! Clears of images.

use ash::vk;
use lanecraft_cpu::View;
use lanecraft_ir::image::ImageFormat;

use super::{Command, Recorder};
use crate::error::{Error, Result};
use crate::memory::Image;

impl Recorder {
    /// The colour's words are floats or integers, as the image's format is.
    pub fn clear(&mut self, image: &Image, colour: [u32; 4], ranges: &[vk::ImageSubresourceRange]) -> Result<()> {
        let texel = pack(colour, image.layout.format)?;
        for &range in ranges {
            image.regions(range)?.into_iter().try_for_each(|level| self.push(Command::Clear(level, texel.clone())))?;
        }
        Ok(())
    }
}

/// The bytes of one texel.
fn pack(mut colour: [u32; 4], format: ImageFormat) -> Result<Box<[u8]>> {
    let wide = ImageFormat::plain(4, 32, format.numeric().encoding()).expect("Vulkan has all three");
    let mut texel = vec![0; format.bytes() as usize];
    let (source, target) = (View::new(bytemuck::bytes_of_mut(&mut colour)), View::new(&mut texel));
    lanecraft_cpu::with_default_floats(|| lanecraft_cpu::convert_texels((source, wide), (target, format)))
        .map_err(|cause| Error::new(vk::Result::ERROR_UNKNOWN, cause))?;
    Ok(texel.into())
}
