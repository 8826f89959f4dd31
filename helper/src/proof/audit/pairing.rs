//! Telling what a change kept from what it added or removed.

/// Takes out of both lists the items that are the same, one for one, and returns them as `(old, new)`.
pub fn pair_off<T>(
    old: &mut Vec<T>,
    new: &mut Vec<T>,
    is_same: impl Fn(&T, &T) -> bool,
) -> Vec<(T, T)> {
    let mut pairs = Vec::new();
    for item in std::mem::take(old) {
        match new.iter().position(|new| is_same(&item, new)) {
            Some(index) => pairs.push((item, new.remove(index))),
            None => old.push(item),
        }
    }
    pairs
}
