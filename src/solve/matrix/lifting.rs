//! An exact solution of a linear system by Dixon's method: solve it modulo a prime, lift that digit by digit,
//! and recover the fractions. Only one step is cubic, and that one is in machine words.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::Scaled;

const PRIME: u64 = (1 << 61) - 1;

fn times(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    plus(product as u64 & PRIME, (product >> 61) as u64)
}

fn plus(a: u64, b: u64) -> u64 {
    (a + b).min((a + b).wrapping_sub(PRIME))
}

fn reciprocal(number: u64) -> u64 {
    (0..61).rev().fold(1, |power, bit| times(times(power, power), if (PRIME - 2) >> bit & 1 == 1 { number } else { 1 }))
}

fn residue(number: &BigInt) -> u64 {
    number.mod_floor(&PRIME.into()).to_u64().unwrap_or(0)
}

fn inverse(matrix: &[Vec<&BigInt>]) -> Option<Vec<Vec<u64>>> {
    let size = matrix.len();
    let extended = |(index, row): (usize, &Vec<&BigInt>)| {
        row.iter().map(|cell| residue(cell)).chain((0..size).map(|column| (column == index).into())).collect()
    };
    let mut rows: Vec<Vec<u64>> = matrix.iter().enumerate().map(extended).collect();
    for column in 0..size {
        let found = (column..size).find(|&row| rows[row][column] != 0)?;
        rows.swap(column, found);
        let mut lead = std::mem::take(&mut rows[column]);
        let scale = reciprocal(lead[column]);
        lead.iter_mut().for_each(|cell| *cell = times(*cell, scale));
        for row in rows.iter_mut().filter(|row| !row.is_empty() && row[column] != 0) {
            let factor = PRIME - row[column];
            row.iter_mut().zip(&lead).skip(column).for_each(|(cell, lead)| *cell = plus(*cell, times(factor, *lead)));
        }
        rows[column] = lead;
    }
    Some(rows.into_iter().map(|mut row| row.split_off(size)).collect())
}

/// The denominator of the small fraction that a residue stands for.
fn denominator(residue: BigInt, modulus: &BigInt) -> BigInt {
    let (mut last, mut next) = ((modulus.clone(), BigInt::zero()), (residue, BigInt::one()));
    while 2 * next.0.bits() >= modulus.bits() {
        let (quotient, remainder) = last.0.div_rem(&next.0);
        let factor = &last.1 - quotient * &next.1;
        last = std::mem::replace(&mut next, (remainder, factor));
    }
    next.1.abs()
}

/// `None` if the matrix is singular or, very seldom, only looks so modulo the prime.
pub fn solve(matrix: &[Vec<&BigInt>], mut remainder: Vec<BigInt>) -> Option<Scaled> {
    let inverse = inverse(matrix)?;
    // Hadamard's bound on the size of every numerator and of the denominator.
    let length_bits = u64::from((matrix.len() + 1).ilog2() / 2 + 1);
    let row_bits =
        |(row, last): (&Vec<&BigInt>, &BigInt)| row.iter().map(|cell| cell.bits()).fold(last.bits(), u64::max);
    let bits: u64 = matrix.iter().zip(&remainder).map(|row| row_bits(row) + length_bits).sum();

    let (mut lifted, mut modulus) = (vec![BigInt::zero(); matrix.len()], BigInt::one());
    while modulus.bits() <= 2 * bits + 4 {
        let residues: Vec<u64> = remainder.iter().map(residue).collect();
        let digit = |row: &Vec<u64>| row.iter().zip(&residues).fold(0, |sum, (a, b)| plus(sum, times(*a, *b)));
        let digits: Vec<u64> = inverse.iter().map(digit).collect();
        for (row, remainder) in matrix.iter().zip(&mut remainder) {
            let mut small = 0_i128;
            for (cell, &digit) in row.iter().zip(&digits) {
                match cell.to_i32() {
                    Some(cell) => small += i128::from(cell) * i128::from(digit),
                    None => *remainder -= *cell * digit,
                }
            }
            *remainder -= small;
            *remainder /= PRIME;
        }
        lifted.iter_mut().zip(digits).for_each(|(lifted, digit)| *lifted += &modulus * digit);
        modulus *= PRIME;
    }
    let mut bottom = BigInt::one();
    let signed = |number: BigInt| if number.bits() + 1 >= modulus.bits() { number - &modulus } else { number };
    for part in &lifted {
        let scaled = part * &bottom % &modulus;
        if signed(scaled.clone()).bits() > bits {
            bottom *= denominator(scaled, &modulus);
        }
    }
    Some(Scaled { tops: lifted.iter().map(|part| signed(part * &bottom % &modulus)).collect(), bottom })
}
