//! Curves that use only exactly rounded arithmetic, so that they are the same on every machine.

use crate::game::Stream;

/// Close to e to this power, from -16 to 16.
pub fn exp(power: f32) -> f32 {
    (0..8).fold(1.0 + power.clamp(-16.0, 16.0) / 256.0, |root, _| root * root)
}

pub fn logistic(odds: f32) -> f32 {
    1.0 / (1.0 + exp(-odds))
}

/// Above 0, and close to its argument wherever that is well above 0. Gives its slope too.
pub fn soft_positive(number: f32) -> (f32, f32) {
    let root = (number * number + 0.01).sqrt();
    ((number + root) / 2.0, (1.0 + number / root) / 2.0)
}

/// From the bits of a float. It is within 0.06.
pub fn rough_ln(number: f32) -> f32 {
    (number.to_bits() as i32 - 1.0_f32.to_bits() as i32) as f32 / (1 << 23) as f32 * std::f32::consts::LN_2
}

/// Turns scores into chances, of which each is e times that of a score 1 lower.
pub fn softmax(scores: &mut [f32]) {
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = exp(*score - best));
    let total: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= total);
}

/// An index, by chances that add up to 1.
pub fn draw(chances: &[f32], random: &mut Stream) -> usize {
    let mut left = random.unit() as f32;
    let is_reached = |chance: &f32| {
        left -= chance;
        left < 0.0
    };
    chances.iter().position(is_reached).unwrap_or(chances.len() - 1)
}

/// The first of the highest.
pub fn best_of(scores: &[f32]) -> usize {
    (0..scores.len()).reduce(|best, next| if scores[next] > scores[best] { next } else { best }).unwrap_or(0)
}
