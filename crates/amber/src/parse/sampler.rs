//! `SAMPLER`.

use super::{Named, Parser};
use crate::{AddressMode, BorderColor, CompareOp, Error, Filter, Sampler};

impl Parser<'_> {
    pub(super) fn sampler(&mut self, line: u32) -> Result<(), Error> {
        let mut sampler = Sampler {
            line,
            name: self.new_name(Named::Sampler)?,
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            address_modes: [AddressMode::Repeat; 3],
            border_color: BorderColor::FloatTransparentBlack,
            min_lod: 0.0,
            max_lod: 1.0,
            normalized_coords: true,
            compare: false,
            compare_op: CompareOp::Never,
        };
        loop {
            let mut start = self.words;
            let Some(option) = self.words.take(Some) else { break };
            match option {
                "MAG_FILTER" => sampler.mag_filter = self.words.keyword()?,
                "MIN_FILTER" => sampler.min_filter = self.words.keyword()?,
                "ADDRESS_MODE_U" => sampler.address_modes[0] = self.words.keyword()?,
                "ADDRESS_MODE_V" => sampler.address_modes[1] = self.words.keyword()?,
                "ADDRESS_MODE_W" => sampler.address_modes[2] = self.words.keyword()?,
                "BORDER_COLOR" => sampler.border_color = self.words.keyword()?,
                "MIN_LOD" => sampler.min_lod = self.words.number()?.to_f64(),
                "MAX_LOD" => sampler.max_lod = self.words.number()?.to_f64(),
                "NORMALIZED_COORDS" => sampler.normalized_coords = true,
                // Vulkan allows such a sampler no level but the first.
                "UNNORMALIZED_COORDS" => {
                    (sampler.normalized_coords, sampler.min_lod, sampler.max_lod) = (false, 0.0, 0.0)
                }
                "COMPARE" => sampler.compare = self.words.keyword()?,
                "COMPARE_OP" => sampler.compare_op = self.words.keyword()?,
                _ => return Err(start.unexpected("an option such as MAG_FILTER or ADDRESS_MODE_U")),
            }
        }
        self.rule(sampler.min_lod <= sampler.max_lod, "MAX_LOD must be at least MIN_LOD")?;
        self.script.samplers.push(sampler);
        Ok(())
    }
}
