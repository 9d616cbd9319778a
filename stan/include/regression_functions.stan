// In an adjacent-category model, log P(score k | theta) = k * slope * theta + intercept[k] - normaliser.

vector category_intercepts(real slope, vector thresholds) {
  return append_row(0, -slope * cumulative_sum(thresholds));
}

// Categories (rows) by nodes (columns), before normalising.
matrix category_logits(data vector nodes, real slope, vector intercept) {
  int K = rows(intercept);
  return append_col(slope * linspaced_vector(K, 0, K - 1), intercept)
         * append_row(nodes', ones_row_vector(rows(nodes)));
}

// log P(pattern | node) for every pattern, less the intercepts of its scores, which no node changes.
// A pattern enters only through its design and its slope-weighted sum of scores, so normalisers are
// computed once per cell and added up once per design.
array[] vector pattern_log_likelihoods(data vector nodes, vector slope, array[] vector intercept,
                                       array[] int first, array[] int cell, data vector score,
                                       array[] int design) {
  int Q = rows(nodes);
  array[size(intercept)] vector[Q] of_cell;
  array[max(design)] vector[Q] of_design;
  array[size(design)] vector[Q] of_pattern;
  int designs_done = 0;
  for (c in 1:size(intercept)) {
    matrix[rows(intercept[c]), Q] logits = category_logits(nodes, slope[c], intercept[c]);
    for (q in 1:Q) of_cell[c, q] = -log_sum_exp(col(logits, q));
  }
  for (p in 1:size(design)) {
    real weighted_sum = 0;
    for (n in first[p]:(first[p + 1] - 1)) weighted_sum += slope[cell[n]] * score[n];
    if (design[p] > designs_done) {
      designs_done += 1;
      of_design[design[p]] = zeros_vector(Q);
      for (n in first[p]:(first[p + 1] - 1)) of_design[design[p]] += of_cell[cell[n]];
    }
    of_pattern[p] = fma(weighted_sum, nodes, of_design[design[p]]);
  }
  return of_pattern;
}

// What pattern_log_likelihoods leaves out, summed over all ratings.
real intercept_total(array[] vector intercept, data array[] vector tally) {
  real total = 0;
  for (c in 1:size(intercept)) total += dot_product(tally[c], intercept[c]);
  return total;
}

// Steps scatter about an evenly spaced ladder whose length is normal(0, span_sd), integrated out.
// The scatter narrows as steps multiply, which keeps unused categories in their place on the scale.
real smooth_steps_lpdf(vector steps, data real span_sd, data real roughness) {
  int M = rows(steps);
  vector[M] rung = (linspaced_vector(M, 1, M) - (M + 1) / 2.0) / M;
  real scatter = square(roughness) / M;
  real along_ladder = square(dot_product(rung, steps)) / (dot_self(rung) + scatter / square(span_sd));
  return -0.5 * (dot_self(steps) - along_ladder) / scatter;
}
