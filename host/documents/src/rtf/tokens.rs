//! The tokens of RTF.

pub(super) enum Token<'a> {
    Open,
    Close,
    /// A control word, with its number if it has one. A control symbol is a word of one sign.
    Word(&'a str, Option<i32>),
    /// A byte of text, in the encoding of its font.
    Byte(u8),
}

pub(super) struct Tokens<'a>(pub(super) &'a [u8]);

impl<'a> Tokens<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(count.min(self.0.len()));
        taken
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a str {
        let count = self.0.iter().take_while(|it| is_wanted(**it)).count();
        str::from_utf8(self.take(count)).unwrap_or_default()
    }

    /// What follows a backslash.
    fn control(&mut self) -> Option<Token<'a>> {
        let name = self.take_while(|it| it.is_ascii_alphabetic());
        if name.is_empty() {
            return Some(match self.take(1) {
                [sign @ (b'\\' | b'{' | b'}')] => Token::Byte(*sign),
                b"'" => Token::Byte(
                    str::from_utf8(self.take(2))
                        .ok()
                        .and_then(|it| u8::from_str_radix(it, 16).ok())
                        .unwrap_or(b'?'),
                ),
                b"\r" | b"\n" => Token::Word("par", None),
                [] => return None,
                sign => Token::Word(str::from_utf8(sign).unwrap_or_default(), None),
            });
        }
        let is_negative = matches!(self.0, [b'-', b'0'..=b'9', ..]);
        self.take(is_negative.into());
        let number = self
            .take_while(|it| it.is_ascii_digit())
            .parse::<i32>()
            .ok()
            .map(|it| if is_negative { -it } else { it });
        self.take(self.0.starts_with(b" ").into());
        if name == "bin" {
            self.take(number.unwrap_or(0).max(0) as usize);
        }
        Some(Token::Word(name, number))
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.take_while(|it| matches!(it, b'\r' | b'\n' | 0));
        match *self.take(1).first()? {
            b'{' => Some(Token::Open),
            b'}' => Some(Token::Close),
            b'\\' => self.control(),
            byte => Some(Token::Byte(byte)),
        }
    }
}
