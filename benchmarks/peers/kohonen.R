# One epoch of online training, less the time that the same call takes on two rows:
# the epoch is short, and the set-up would otherwise count for too much.
main <- function(data, start, sides, sigma) {
  grid <- kohonen::somgrid(sides[1], sides[2])
  train <- function(rows) {
    kohonen::som(
      rows, grid, rlen = 1, alpha = c(0.5, 0.5 / 3), radius = c(sigma, sigma / 3),
      init = start, keep.data = FALSE
    )
  }
  weights <- kohonen::getCodes(train(data))
  seconds <- best_time(function() train(data)) - best_time(function() train(data[1:2, ]))
  list(seconds = max(seconds, 1e-6), weights = weights)
}
