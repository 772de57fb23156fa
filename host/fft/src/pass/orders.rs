//! The orders in which a pass can take a set of radices.

use super::factors::is_summed;

/// What a pass allows at its ends.
#[derive(Clone, Copy)]
pub struct Ends {
    /// Whether a stage of radix 1 may come first or last. It only moves points, with neighbouring threads at
    /// neighbouring items.
    pub may_move: bool,
    /// Whether a sum may come last. It never comes first, because it reads each point several times.
    pub may_sum_last: bool,
}

/// The set with each choice of its first and its last radix.
pub fn orders(set: &[usize], ends: Ends) -> Vec<Vec<usize>> {
    let choices = || (0..set.len()).map(Some).chain(ends.may_move.then_some(None));
    let mut all = Vec::new();
    for (first, last) in choices().flat_map(|first| choices().map(move |last| (first, last))) {
        let radix = |at: Option<usize>| at.map_or(1, |at| set[at]);
        let between = (0..set.len()).map(Some).filter(|&it| it != first && it != last);
        let last = (last != first || first.is_none()).then_some(last);
        let order = Vec::from_iter([first].into_iter().chain(between).chain(last).map(radix));
        let fits =
            !is_summed(order[0]) && (ends.may_sum_last || !is_summed(order[order.len() - 1]));
        if fits && !all.contains(&order) {
            all.push(order);
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_is_never_first() {
        let ends = Ends { may_move: true, may_sum_last: true };
        assert_eq!(orders(&[17], ends), [vec![1, 17], vec![1, 17, 1]]);
        assert_eq!(orders(&[4, 17], Ends { may_move: false, ..ends }), [[4, 17]]);
        assert_eq!(orders(&[17], Ends { may_sum_last: false, ..ends }), [[1, 17, 1]]);
    }
}
