use super::Matrix;

/// Which rows and columns go, when any that another beats in every remaining cell is removed, again and again.
pub fn dominated(matrix: &Matrix) -> [Vec<bool>; 2] {
    let Matrix { cells, width } = matrix;
    let mut gone = [vec![false; cells.len() / width], vec![false; *width]];
    // A strategy against which `a` did not beat `b`. The pair need not be compared again while that one remains.
    let mut witnesses = gone.each_ref().map(|side| vec![0; side.len() * side.len()]);
    let beats = |side: usize, a: usize, b: usize, other: usize| match side {
        0 => cells[a * width + other] > cells[b * width + other],
        _ => cells[other * width + a] < cells[other * width + b],
    };
    loop {
        let before = gone.clone();
        for side in 0..2 {
            let (count, others) = (gone[side].len(), gone[1 - side].len());
            for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
                if !gone[side][a] && !gone[side][b] {
                    let witness = &mut witnesses[side][a * count + b];
                    let holds_out = |other: &usize| !gone[1 - side][*other] && !beats(side, a, b, *other);
                    *witness = (*witness..others).find(holds_out).unwrap_or(others);
                    gone[side][b] = *witness == others;
                }
            }
        }
        if gone == before {
            return gone;
        }
    }
}
