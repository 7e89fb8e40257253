//! `RUN`, `COPY`, `EXPECT` and `REPEAT`.

use super::{GRAPHICS, Named, Parser};
use crate::lexer::integer;
use crate::{Action, Command, Comparison, Error, Expectation, Number, Tolerance};

impl Parser<'_> {
    /// Takes a command, if one is next.
    pub(super) fn command(&mut self, may_repeat: bool) -> Result<Option<Command>, Error> {
        let line = self.words.line;
        let action = if self.words.eat("RUN") {
            self.run()?
        } else if self.words.eat("COPY") {
            self.copy()?
        } else if self.words.eat("EXPECT") {
            Action::Expect { buffer: self.known_name(Named::Buffer)?, expectation: self.expectation()? }
        } else if may_repeat && self.words.eat("REPEAT") {
            self.repeat(line)?
        } else if matches!(self.words.peek(), Some("CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL")) {
            return Err(GRAPHICS.at(line));
        } else {
            return Ok(None);
        };
        Ok(Some(Command { line, action }))
    }

    fn run(&mut self) -> Result<Action, Error> {
        let timed = self.words.eat("TIMED_EXECUTION");
        let pipeline = self.known_name(Named::Pipeline)?;
        let mut count = |axis| self.words.integer(&format!("the number of workgroups along {axis}"));
        Ok(Action::Run { pipeline, groups: [count("x")?, count("y")?, count("z")?], timed })
    }

    fn copy(&mut self) -> Result<Action, Error> {
        let from = self.known_name(Named::Buffer)?;
        self.words.expect("TO")?;
        let to = self.known_name(Named::Buffer)?;
        self.rule(from != to, "a buffer cannot be copied to itself")?;
        Ok(Action::Copy { from, to })
    }

    fn repeat(&mut self, line: u32) -> Result<Action, Error> {
        let count = self.positive()?;
        let mut commands = Vec::new();
        while self.words.in_block("REPEAT", line)? {
            commands.push(self.command(false)?.ok_or_else(|| self.words.unexpected("RUN, COPY, EXPECT or END"))?);
            self.words.end_of_line()?;
        }
        Ok(Action::Repeat { count, commands })
    }

    fn expectation(&mut self) -> Result<Expectation, Error> {
        if self.words.eat("IDX") {
            let mut start = self.words;
            let offset = self.words.integer("an offset in bytes")?;
            match self.words.take(integer) {
                Some(y) => self.color([start.integer("a column")?, y]),
                None => self.values_from(offset),
            }
        } else if self.words.eat("EQ_BUFFER") {
            Ok(Expectation::Equal { other: self.known_name(Named::Buffer)? })
        } else if self.words.eat("RMSE_BUFFER") {
            Ok(Expectation::Rmse { other: self.known_name(Named::Buffer)?, tolerance: self.one_tolerance()? })
        } else if self.words.eat("EQ_HISTOGRAM_EMD_BUFFER") {
            Ok(Expectation::Histogram { other: self.known_name(Named::Buffer)?, tolerance: self.one_tolerance()? })
        } else {
            Err(self.words.unexpected("IDX, EQ_BUFFER, RMSE_BUFFER or EQ_HISTOGRAM_EMD_BUFFER"))
        }
    }

    fn values_from(&mut self, offset: u64) -> Result<Expectation, Error> {
        let tolerances = self.tolerances(4)?;
        let comparison = self.words.keyword()?;
        self.rule(tolerances.is_empty() || comparison == Comparison::Eq, "only EQ takes a TOLERANCE")?;
        let mut values = vec![self.words.number()?];
        while self.words.peek().is_some() {
            values.push(self.words.number()?);
        }
        Ok(Expectation::Values { offset, tolerances, comparison, values })
    }

    fn color(&mut self, origin: [u32; 2]) -> Result<Expectation, Error> {
        self.words.expect("SIZE")?;
        let size = [self.positive()?, self.positive()?];
        let channels = self.words.need("EQ_RGB or EQ_RGBA", |word| match word {
            "EQ_RGB" => Some(3),
            "EQ_RGBA" => Some(4),
            _ => None,
        })?;
        let color = (0..channels).map(|_| self.words.integer("a number from 0 to 255")).collect::<Result<_, _>>()?;
        Ok(Expectation::Color { origin, size, color, tolerances: self.tolerances(channels)? })
    }

    fn one_tolerance(&mut self) -> Result<f64, Error> {
        self.words.expect("TOLERANCE")?;
        self.words.need("a tolerance", amount)
    }

    /// `TOLERANCE` and from one to `most` values, if that is next.
    fn tolerances(&mut self, most: usize) -> Result<Vec<Tolerance>, Error> {
        let mut tolerances = Vec::new();
        if !self.words.eat("TOLERANCE") {
            return Ok(tolerances);
        }
        let read = |word: &str| Some((amount(word.strip_suffix('%').unwrap_or(word))?, word.ends_with('%')));
        while tolerances.len() < most
            && let Some((value, is_percent)) = self.words.take(read)
        {
            let is_percent = is_percent || self.words.eat("%");
            tolerances.push(if is_percent { Tolerance::Percent(value) } else { Tolerance::Absolute(value) });
        }
        if tolerances.is_empty() {
            Err(self.words.unexpected("a tolerance such as 0.01 or 1%"))
        } else {
            Ok(tolerances)
        }
    }
}

fn amount(word: &str) -> Option<f64> {
    Number::parse(word).map(Number::to_f64).filter(|&value| value >= 0.0)
}
