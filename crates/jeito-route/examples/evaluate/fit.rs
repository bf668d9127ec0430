//! Fitting weights to choices among alternatives, whatever function scores them.

const STEP: f32 = 0.01;
/// Pulls weights towards zero where the data says little.
const PENALTY: f64 = 2e-4;

/// One choice: the scores that some weights give to its alternatives, and which of them is right.
pub(crate) trait Choice<const N: usize> {
    fn scores(&self, weights: [f32; N], scores: &mut Vec<f32>);
    fn right(&self) -> usize;
}

fn softmax(scores: &[f32]) -> Vec<f64> {
    let most = scores.iter().copied().fold(f32::MIN, f32::max);
    let odds: Vec<f64> = scores.iter().map(|score| f64::from(score - most).exp()).collect();
    let total: f64 = odds.iter().sum();
    odds.into_iter().map(|odds| odds / total).collect()
}

fn loss<const N: usize>(choices: &[(&impl Choice<N>, f64)], weights: [f32; N]) -> f64 {
    let mut scores = Vec::new();
    let losses = choices.iter().map(|(choice, share)| {
        choice.scores(weights, &mut scores);
        -share * softmax(&scores)[choice.right()].ln()
    });
    losses.sum::<f64>() + weights.iter().map(|&weight| PENALTY / 2.0 * f64::from(weight).powi(2)).sum::<f64>()
}

/// The Gauss-Newton direction, with derivatives taken numerically from the shipped scoring code.
fn direction<const N: usize>(choices: &[(&impl Choice<N>, f64)], weights: [f32; N]) -> [f64; N] {
    let mut gradient = weights.map(|weight| PENALTY * f64::from(weight));
    let mut curvature: [[f64; N]; N] =
        std::array::from_fn(|row| std::array::from_fn(|column| f64::from(row == column) * PENALTY));
    let (mut scores, mut moved) = (Vec::new(), std::array::from_fn::<_, N, _>(|_| Vec::new()));
    for (choice, share) in choices {
        choice.scores(weights, &mut scores);
        for (at, moved) in moved.iter_mut().enumerate() {
            let mut weights = weights;
            weights[at] += STEP;
            choice.scores(weights, moved);
        }
        let chances = softmax(&scores);
        let slope =
            |at: usize, alternative: usize| f64::from((moved[at][alternative] - scores[alternative]) / STEP);
        let mean: [f64; N] = std::array::from_fn(|at| {
            chances.iter().zip(0..).map(|(chance, alternative)| chance * slope(at, alternative)).sum()
        });
        for (alternative, chance) in chances.iter().enumerate() {
            let centred: [f64; N] = std::array::from_fn(|at| slope(at, alternative) - mean[at]);
            for row in 0..N {
                gradient[row] -= f64::from(alternative == choice.right()) * share * centred[row];
                for column in 0..N {
                    curvature[row][column] += share * chance * centred[row] * centred[column];
                }
            }
        }
    }
    solve(curvature, gradient)
}

fn solve<const N: usize>(mut matrix: [[f64; N]; N], mut values: [f64; N]) -> [f64; N] {
    for pivot in 0..N {
        for row in (0..N).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / matrix[pivot][pivot];
            matrix[row] = std::array::from_fn(|column| matrix[row][column] - factor * matrix[pivot][column]);
            values[row] -= factor * values[pivot];
        }
    }
    std::array::from_fn(|row| values[row] / matrix[row][row])
}

/// The weights that make the right alternatives likeliest, each choice counting by its share.
pub(crate) fn fit<const N: usize>(mut choices: Vec<(&impl Choice<N>, f64)>, start: [f32; N]) -> [f32; N] {
    let total: f64 = choices.iter().map(|(_, share)| share).sum();
    for (_, share) in &mut choices {
        *share /= total;
    }
    let (mut weights, mut least) = (start, loss(&choices, start));
    loop {
        let direction = direction(&choices, weights);
        let steps = (0..8).map(|halvings| {
            std::array::from_fn(|at| weights[at] - direction[at] as f32 * 0.5_f32.powi(halvings))
        });
        match steps.map(|step| (step, loss(&choices, step))).find(|&(_, loss)| loss < least - 2e-5) {
            Some(better) => (weights, least) = better,
            None => return weights,
        }
    }
}
