// g-MFRM on one item, where theta = covariates * weights + residual and has variance 1.
functions {
  #include include/regression_functions.stan
}
data {
  #include include/regression_data.stan
  int<lower=1> n_examinees;
  array[n_examinees] int<lower=1, upper=n_patterns> pattern;
  int<lower=1> n_covariates;
  matrix[n_examinees, n_covariates] covariates;  // standardised
  matrix[n_covariates, n_covariates] correlation;  // of the covariates
  vector<lower=0>[n_covariates] share_concentration;
  int<lower=0, upper=1> residual_is_free;  // only double ratings tell it from the consistencies
  real<lower=0, upper=1> fixed_residual_sd;
  real<lower=0, upper=1> min_residual_sd;
  real<lower=0> severity_sd;
  real<lower=0> log_consistency_sd;
  real<lower=0> max_consistency;
  real<lower=0> popularity_sd;
}
transformed data {
  vector[n_nodes] squared_nodes = square(nodes);
}
parameters {
  simplex[n_covariates] share;
  vector<lower=min_residual_sd, upper=1>[residual_is_free] free_residual_sd;
  vector[n_raters] severity;
  vector<lower=0, upper=max_consistency>[n_raters] consistency;
  array[n_raters] sum_to_zero_vector[n_categories - 1] steps;
  array[n_raters] vector[n_categories] popularity;  // logits: raters favour some scores, such as round ones
}
transformed parameters {
  real residual_sd = residual_is_free ? free_residual_sd[1] : fixed_residual_sd;
  vector[n_covariates] weights
    = share * sqrt((1 - square(residual_sd)) / dot_product(share, correlation * share));
}
model {
  share ~ dirichlet(share_concentration);
  severity ~ normal(0, severity_sd);
  consistency ~ lognormal(0, log_consistency_sd);
  for (r in 1:n_raters) {
    steps[r] ~ smooth_steps(step_span_sd, step_roughness);
    popularity[r] ~ normal(0, popularity_sd);
  }

  array[n_cells] vector[n_categories] intercept;
  for (c in 1:n_cells) {
    int r = cell_rater[c];
    intercept[c] = category_intercepts(consistency[r], severity[r] + steps[r]) + popularity[r];
  }
  array[n_patterns] vector[n_nodes] given_theta
    = pattern_log_likelihoods(nodes, consistency[cell_rater], intercept, first, cell, score, design);
  target += intercept_total(intercept, tally);

  // All examinees share the nodes, and so the normalisers; each weighs them by its own normal density.
  real precision = inv_square(residual_sd);
  vector[n_examinees] pull = covariates * (precision * weights);
  vector[n_nodes] curve = -0.5 * precision * squared_nodes;
  for (j in 1:n_examinees) {
    vector[n_nodes] log_prior = fma(pull[j], nodes, curve);
    target += log_sum_exp(log_prior + given_theta[pattern[j]]) - log_sum_exp(log_prior);
  }
}
