//! A program's arguments, sorted into options and operands.

pub struct Args<'a> {
    pub options: Vec<Flag<'a>>,
    pub operands: Vec<Operand<'a>>,
}

pub struct Flag<'a> {
    /// With its dashes. Each letter of `-abc` is an option, and so is the whole.
    pub name: String,
    /// For an option that is not known to take a value, the next argument, which may be one.
    pub value: Option<&'a str>,
    /// Whether it stands before the first operand.
    pub leading: bool,
}

pub struct Operand<'a> {
    pub text: &'a str,
    /// Its place among all the arguments.
    pub index: usize,
    /// Whether it follows an option of a program whose options are not known.
    pub may_be_value: bool,
}

impl<'a> Args<'a> {
    /// `valued` lists the options that take a value, as `-a|--all`.
    pub fn new(all: &'a [String], valued: &[&str]) -> Self {
        let takes_value = |name: &str| {
            valued
                .iter()
                .flat_map(|names| names.split('|'))
                .any(|known| known == name)
        };
        let mut args = Self {
            options: Vec::new(),
            operands: Vec::new(),
        };
        let (mut only_operands, mut after_option) = (false, false);
        let mut rest = all.iter().map(String::as_str).enumerate().peekable();
        while let Some((index, text)) = rest.next() {
            let may_be_value = std::mem::take(&mut after_option) && valued.is_empty();
            if only_operands || !text.starts_with('-') || text == "-" {
                // An empty one is BSD sed's `-i ''`, or a variable with nothing in it.
                if !text.is_empty() {
                    args.operands.push(Operand {
                        text,
                        index,
                        may_be_value,
                    });
                }
                continue;
            }
            only_operands = text == "--";
            let leading = args.operands.is_empty();
            let mut add = |name: String, value| {
                args.options.push(Flag {
                    name,
                    value,
                    leading,
                })
            };
            let (name, mut value) = text
                .split_once('=')
                .map_or((text, None), |(name, value)| (name, Some(value)));
            let mut wants_value = takes_value(name);
            let mut last = name.to_owned();
            if !wants_value && !name.starts_with("--") && name.len() > 2 {
                add(last.clone(), value);
                for (at, letter) in text
                    .char_indices()
                    .skip(1)
                    .take_while(|(_, c)| c.is_ascii_alphanumeric())
                    .take(12)
                {
                    last = format!("-{letter}");
                    if takes_value(&last) {
                        (wants_value, value) = (
                            true,
                            Some(&text[at + 1..]).filter(|value| !value.is_empty()),
                        );
                        break;
                    }
                    add(last.clone(), None);
                }
            }
            if value.is_none() {
                // A value may be optional, as for mysql's `-p`, so a lone `-e` is never taken for one.
                let is_value =
                    |next: &&str| !next.starts_with('-') || wants_value && next.len() != 2;
                value = rest.peek().map(|(_, next)| *next).filter(is_value);
                after_option = !wants_value && !only_operands;
                rest.next_if(|_| wants_value && value.is_some());
            }
            add(last, value);
        }
        args
    }

    /// The values of these options, in order.
    pub fn values(&self, names: &[&str]) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(|option| names.contains(&option.name.as_str()))
            .filter_map(|option| option.value)
    }

    pub fn value(&self, names: &[&str]) -> Option<&'a str> {
        self.values(names).next()
    }

    pub fn operand(&self, place: usize) -> Option<&'a str> {
        Some(self.operands.get(place)?.text)
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.options
            .iter()
            .any(|option| names.contains(&option.name.as_str()))
    }
}
