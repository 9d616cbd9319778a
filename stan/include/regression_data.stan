int<lower=2> n_categories;
int<lower=1> n_raters;

// A cell is a rater who has ratings.
int<lower=1> n_cells;
array[n_cells] int<lower=1, upper=n_raters> cell_rater;
array[n_cells] vector<lower=0>[n_categories] tally;  // how often each score was given

// A pattern is a distinct set of (cell, score) entries; its design is its set of cells.
int<lower=1> n_patterns;
int<lower=1> n_entries;
array[n_patterns + 1] int<lower=1> first;  // pattern p has entries first[p] to first[p + 1] - 1
array[n_entries] int<lower=1, upper=n_cells> cell;
vector<lower=0, upper=n_categories - 1>[n_entries] score;
array[n_patterns] int<lower=1> design;  // numbered in order of first appearance

// The values of theta to integrate over.
int<lower=2> n_nodes;
vector[n_nodes] nodes;

real<lower=0> step_span_sd;
real<lower=0> step_roughness;
