//! `BUFFER`, `IMAGE` and `STRUCT`.

use super::{Named, Parser};
use crate::keywords::Keyword;
use crate::{
    Buffer, Data, DataType, Dimensions, Element, Error, ErrorKind, Extent, FileKind, Member, Number, Packing, Struct,
};

const INITIALIZERS: &str = "DATA, FILL, SERIES_FROM or FILE";

impl Parser<'_> {
    pub(super) fn buffer(&mut self, line: u32) -> Result<(), Error> {
        let name = self.new_name(Named::Buffer)?;
        let is_format = self.words.eat("FORMAT");
        if !is_format && !self.words.eat("DATA_TYPE") {
            return Err(self.words.unexpected("DATA_TYPE or FORMAT"));
        }
        let data_type = self.data_type()?;
        let packing = self.words.take(Packing::from_word).unwrap_or(Packing::Std430);
        let mut buffer = Buffer { line, name, data_type, packing, extent: None, mip_levels: None, data: None };
        if is_format {
            while self.words.peek().is_some() {
                if self.words.eat("FILE") {
                    buffer.data = Some(self.file()?);
                } else if !self.image_option(&mut buffer.mip_levels)? {
                    return Err(self.words.unexpected("MIP_LEVELS, FILE or the end of the line"));
                }
            }
        } else if self.words.eat("SIZE") {
            buffer.extent = Some(Extent::Size(self.words.integer("a number of elements")?));
            buffer.data = Some(self.data(line)?.ok_or_else(|| self.words.unexpected(INITIALIZERS))?);
        } else if self.words.eat("WIDTH") {
            let width = self.positive()?;
            self.words.expect("HEIGHT")?;
            buffer.extent = Some(Extent::Image(Dimensions::Two, [width, self.positive()?, 1]));
            buffer.data = self.data(line)?;
        } else if self.words.eat("DATA") {
            buffer.data = Some(self.values(line)?);
        } else {
            return Err(self.words.unexpected("DATA, SIZE or WIDTH"));
        }
        self.script.buffers.push(buffer);
        Ok(())
    }

    pub(super) fn image(&mut self, line: u32) -> Result<(), Error> {
        let name = self.new_name(Named::Buffer)?;
        let (mut data_type, mut dimensions, mut mip_levels, mut sides) = (None, None, None, [None; 3]);
        loop {
            if self.words.eat("FORMAT") || self.words.eat("DATA_TYPE") {
                data_type = Some(self.data_type()?);
            } else if let Some(given) = self.words.take(Dimensions::from_word) {
                dimensions = Some(given);
            } else if let Some(axis) = ["WIDTH", "HEIGHT", "DEPTH"].iter().position(|side| self.words.eat(side)) {
                sides[axis] = Some(self.positive()?);
            } else if !self.image_option(&mut mip_levels)? {
                break;
            }
        }
        let data = self.data(line)?;
        self.words.end_of_line()?;
        let broken = |rule| ErrorKind::Rule(rule).at(line);
        let data_type = data_type.ok_or(broken("an IMAGE needs a FORMAT or a DATA_TYPE"))?;
        let dimensions = match (dimensions, sides) {
            (None | Some(Dimensions::One), [Some(_), None | Some(1), None | Some(1)]) => {
                dimensions.unwrap_or(Dimensions::One)
            }
            (None | Some(Dimensions::Two), [Some(_), Some(_), None | Some(1)]) => Dimensions::Two,
            (None | Some(Dimensions::Three), [Some(_), Some(_), Some(_)]) => Dimensions::Three,
            _ => return Err(broken("an IMAGE needs a WIDTH, with a HEIGHT from DIM_2D on and a DEPTH for DIM_3D")),
        };
        let extent = Some(Extent::Image(dimensions, sides.map(|side| side.unwrap_or(1))));
        self.script.buffers.push(Buffer { line, name, data_type, packing: Packing::Std430, extent, mip_levels, data });
        Ok(())
    }

    pub(super) fn structure(&mut self, line: u32) -> Result<(), Error> {
        let name = self.new_name(Named::Struct)?;
        let stride = self.words.eat("STRIDE").then(|| self.positive()).transpose()?;
        self.words.end_of_line()?;
        let mut members = Vec::new();
        while self.words.in_block("STRUCT", line)? {
            members.push(self.member()?);
        }
        self.rule(!members.is_empty(), "a STRUCT needs a member")?;
        self.script.structs.push(Struct { line, name, stride, members });
        Ok(())
    }

    fn member(&mut self) -> Result<Member, Error> {
        let data_type = self.data_type()?;
        let name = self.words.word("a name for the member")?;
        let mut member = Member { name, data_type, offset: None, array_stride: None, matrix_stride: None };
        while self.words.peek().is_some() {
            if self.words.eat("OFFSET") {
                member.offset = Some(self.words.integer("an offset in bytes")?);
            } else if self.words.eat("ARRAY_STRIDE") {
                self.rule(member.data_type.array, "only an array has an ARRAY_STRIDE")?;
                member.array_stride = Some(self.positive()?);
            } else if self.words.eat("MATRIX_STRIDE") {
                let is_matrix = matches!(member.data_type.element, Element::Numbers { columns: 2.., .. });
                self.rule(is_matrix, "only a matrix has a MATRIX_STRIDE")?;
                member.matrix_stride = Some(self.positive()?);
            } else {
                return Err(self.words.unexpected("OFFSET, ARRAY_STRIDE or MATRIX_STRIDE"));
            }
        }
        Ok(member)
    }

    fn data_type(&mut self) -> Result<DataType, Error> {
        if self.words.peek().is_some_and(|word| word.ends_with("_BLOCK") && self.script.structure(word).is_none()) {
            return Err(self.error(ErrorKind::Unsupported("compressed formats")));
        }
        self.words.need("a type such as uint32, vec4<float>, mat3x3<float> or R8G8B8A8_UNORM", |word| {
            let name = word.strip_suffix("[]").unwrap_or(word);
            let structure = self.script.structure(name).map(|_| Element::Struct(name.to_owned()));
            Some(DataType { element: structure.or_else(|| Element::parse(name))?, array: name != word })
        })
    }

    /// Takes an option that `IMAGE` and `BUFFER FORMAT` share, if one is next.
    fn image_option(&mut self, mip_levels: &mut Option<u32>) -> Result<bool, Error> {
        if self.words.eat("MIP_LEVELS") {
            *mip_levels = Some(self.positive()?);
        } else if !self.words.eat("SAMPLES") {
            return Ok(false);
        } else if self.positive()? > 1 {
            return Err(self.error(ErrorKind::Unsupported("multisampled images")));
        }
        Ok(true)
    }

    fn data(&mut self, line: u32) -> Result<Option<Data>, Error> {
        Ok(Some(if self.words.eat("DATA") {
            self.values(line)?
        } else if self.words.eat("FILL") {
            Data::Fill(self.words.number()?)
        } else if self.words.eat("SERIES_FROM") {
            let from = self.words.number()?;
            self.words.expect("INC_BY")?;
            Data::Series { from, step: self.words.number()? }
        } else if self.words.eat("FILE") {
            self.file()?
        } else {
            return Ok(None);
        }))
    }

    fn values(&mut self, line: u32) -> Result<Data, Error> {
        let mut values = Vec::new();
        while self.words.in_block("DATA", line)? {
            values.push(self.words.need("a number or END", Number::parse)?);
        }
        Ok(Data::Values(values))
    }

    fn file(&mut self) -> Result<Data, Error> {
        let kind = self.words.take(FileKind::from_word).unwrap_or(FileKind::Png);
        Ok(Data::File(kind, self.words.path()?))
    }
}
