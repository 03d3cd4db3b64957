//! The numbers of lists, in the formats that Word names.

const UNITS: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const CHINESE_DIGITS: &str = "〇一二三四五六七八九";
/// Word starts again after this many repeats of a letter.
const MAX_REPEATS: u32 = 30;

/// A format that is not known is decimal.
pub(crate) fn numeral(format: &str, number: u32) -> String {
    let known = match format {
        "none" => Some(String::new()),
        "decimalZero" => Some(format!("{number:02}")),
        "numberInDash" => Some(format!("- {number} -")),
        "hex" => Some(format!("{number:X}")),
        "upperRoman" => roman(number),
        "lowerRoman" => roman(number).map(|it| it.to_lowercase()),
        "upperLetter" => repeating("ABCDEFGHIJKLMNOPQRSTUVWXYZ", number),
        "lowerLetter" => repeating("abcdefghijklmnopqrstuvwxyz", number),
        "russianUpper" => repeating("АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ", number),
        "russianLower" => repeating("абвгдежзиклмнопрстуфхцчшщыэюя", number),
        "arabicAlpha" => repeating("أبتثجحخدذرزسشصضطظعغفقكلمنهوي", number),
        "arabicAbjad" => repeating("أبجدهوزحطيكلمنسعفصقرشتثخذضظغ", number),
        "hebrew2" => repeating("אבגדהוזחטיכלמנסעפצקרשת", number),
        "hebrew1" => hebrew(number),
        "chicago" => repeating("*†‡§", number),
        "ordinal" => Some(format!("{number}{}", ordinal_ending(number))),
        "cardinalText" => Some(capitalised(&in_words(number))),
        "ordinalText" => Some(capitalised(&ordinal_in_words(number))),
        "decimalFullWidth" | "decimalFullWidth2" => Some(in_digits("０１２３４５６７８９", number)),
        "thaiNumbers" => Some(in_digits("๐๑๒๓๔๕๖๗๘๙", number)),
        "hindiNumbers" => Some(in_digits("०१२३४५६७८९", number)),
        "koreanDigital" => Some(in_digits("영일이삼사오육칠팔구", number)),
        "ideographDigital"
        | "japaneseDigitalTenThousand"
        | "taiwaneseDigital"
        | "koreanDigital2" => Some(in_digits(CHINESE_DIGITS, number)),
        "chineseCounting" | "taiwaneseCounting" if number >= 100 => {
            Some(in_digits(CHINESE_DIGITS, number))
        }
        "chineseCounting"
        | "taiwaneseCounting"
        | "chineseCountingThousand"
        | "taiwaneseCountingThousand" => counted("零一二三四五六七八九", "十百千", number)
            .map(|it| it.strip_prefix("一十").map_or(it.clone(), |rest| format!("十{rest}"))),
        "japaneseCounting" => counted_briefly(CHINESE_DIGITS, "十百千", number),
        "koreanCounting" => counted_briefly("영일이삼사오육칠팔구", "십백천", number),
        "chineseLegalSimplified" => counted("零壹贰叁肆伍陆柒捌玖", "拾佰仟", number),
        "ideographLegalTraditional" => counted("零壹貳參肆伍陸柒捌玖", "拾佰仟", number),
        "ideographTraditional" => nth("甲乙丙丁戊己庚辛壬癸", number),
        "ideographZodiac" => nth("子丑寅卯辰巳午未申酉戌亥", number),
        "ganada" => nth("가나다라마바사아자차카타파하", number),
        "chosung" => nth("ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ", number),
        "aiueo" | "aiueoFullWidth" => nth(
            "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
            number,
        ),
        "iroha" | "irohaFullWidth" => nth(
            "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン",
            number,
        ),
        "decimalEnclosedCircle" | "decimalEnclosedCircleChinese" => one_of('①', 20, number),
        "decimalEnclosedParen" => one_of('⑴', 20, number),
        "decimalEnclosedFullstop" => one_of('⒈', 20, number),
        "ideographEnclosedCircle" => one_of('㈠', 10, number),
        _ => None,
    };
    known.unwrap_or_else(|| number.to_string())
}

/// Word's name for the format whose first number is written so, as HTML and OpenDocument give it.
pub(crate) fn format_like(first: &str) -> &'static str {
    match first.split(',').next().unwrap_or_default() {
        "" => "none",
        "a" => "lowerLetter",
        "A" => "upperLetter",
        "i" => "lowerRoman",
        "I" => "upperRoman",
        "01" => "decimalZero",
        "1st" => "ordinal",
        "First" => "ordinalText",
        "One" => "cardinalText",
        "一" => "chineseCountingThousand",
        "①" => "decimalEnclosedCircle",
        "а" => "russianLower",
        "А" => "russianUpper",
        _ => "decimal",
    }
}

fn nth(letters: &str, number: u32) -> Option<String> {
    letters.chars().nth(number.checked_sub(1)? as usize).map(Into::into)
}

fn one_of(first: char, count: u32, number: u32) -> Option<String> {
    char::from_u32(u32::from(first) + number.checked_sub(1).filter(|it| *it < count)?)
        .map(Into::into)
}

/// After `z` come `aa` and `bb`.
fn repeating(letters: &str, number: u32) -> Option<String> {
    let (index, count) = (number.checked_sub(1)?, letters.chars().count() as u32);
    Some(nth(letters, index % count + 1)?.repeat((index / count % MAX_REPEATS + 1) as usize))
}

fn in_digits(digits: &str, number: u32) -> String {
    number.to_string().bytes().filter_map(|it| digits.chars().nth(usize::from(it - b'0'))).collect()
}

/// Each digit with the sign of its power of ten, and one zero for a gap.
fn counted(digits: &str, powers: &str, number: u32) -> Option<String> {
    let (mut text, places) =
        (String::new(), Some(number).filter(|it| (1..10_000).contains(it))?.to_string());
    let zero = digits.chars().next()?;
    for (power, digit) in
        (0..places.len() as u32).rev().zip(places.bytes().map(|it| u32::from(it - b'0')))
    {
        match digit {
            0 if text.ends_with(zero) => {}
            0 => text.push(zero),
            _ => text.extend([nth(digits, digit + 1), nth(powers, power)].into_iter().flatten()),
        }
    }
    Some(text.trim_end_matches(zero).into())
}

/// With no zeros, and no one before a power of ten.
fn counted_briefly(digits: &str, powers: &str, number: u32) -> Option<String> {
    let (zero, one) = (nth(digits, 1)?, nth(digits, 2)?);
    let text = counted(digits, powers, number)?.replace(&zero, "");
    Some(
        powers
            .chars()
            .fold(text, |text, power| text.replace(&format!("{one}{power}"), &power.to_string())),
    )
}

fn roman(mut number: u32) -> Option<String> {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let mut text = (1..40_000).contains(&number).then(String::new)?;
    for (value, letters) in values.into_iter().zip("M CM D CD C XC L XL X IX V IV I".split(' ')) {
        text += &letters.repeat((number / value) as usize);
        number %= value;
    }
    Some(text)
}

fn hebrew(number: u32) -> Option<String> {
    let places = [
        nth("קרשת", number / 100),
        nth("יכלמנסעפצ", number / 10 % 10),
        nth("אבגדהוזחט", number % 10),
    ];
    let text: String = places.into_iter().flatten().collect();
    (1..500).contains(&number).then(|| text.replace("יה", "טו").replace("יו", "טז"))
}

fn ordinal_ending(number: u32) -> &'static str {
    match (number / 10 % 10, number % 10) {
        (1, _) | (_, 0 | 4..) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        _ => "rd",
    }
}

fn in_words(number: u32) -> String {
    let then = |joint: &str, rest: u32| {
        if rest == 0 { String::new() } else { format!("{joint}{}", in_words(rest)) }
    };
    match number {
        0..20 => UNITS[number as usize].into(),
        20..100 => format!("{}{}", TENS[number as usize / 10 - 2], then("-", number % 10)),
        100..1000 => format!("{} hundred{}", in_words(number / 100), then(" ", number % 100)),
        _ => format!("{} thousand{}", in_words(number / 1000), then(" ", number % 1000)),
    }
}

fn ordinal_in_words(number: u32) -> String {
    let words = in_words(number);
    let endings = [
        ("one", "first"),
        ("two", "second"),
        ("three", "third"),
        ("five", "fifth"),
        ("eight", "eighth"),
        ("nine", "ninth"),
        ("twelve", "twelfth"),
        ("y", "ieth"),
    ];
    let changed =
        endings.iter().find_map(|(old, new)| Some(format!("{}{new}", words.strip_suffix(old)?)));
    changed.unwrap_or_else(|| words + "th")
}

fn capitalised(words: &str) -> String {
    words[..1].to_uppercase() + &words[1..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_read_as_word_shows_them() {
        for (format, number, shown) in [
            ("lowerLetter", 28, "bb"),
            ("upperRoman", 1994, "MCMXCIV"),
            ("ordinal", 112, "112th"),
            ("ordinalText", 21, "Twenty-first"),
            ("ordinalText", 40, "Fortieth"),
            ("chineseCountingThousand", 11, "十一"),
            ("chineseCountingThousand", 1001, "一千零一"),
            ("japaneseCounting", 111, "百十一"),
            ("hebrew1", 15, "טו"),
            ("decimalEnclosedCircle", 21, "21"),
            ("lowerLetter", 0, "0"),
        ] {
            assert_eq!(super::numeral(format, number), shown);
        }
    }
}
