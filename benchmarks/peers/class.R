# One method of R's class package, at its own learning rate and window, from a given
# start. It runs for its own default number of steps, and then, timed, for `steps`.
main <- function(method, data, labels, start, start_labels, steps, timed) {
  set.seed(0)
  classes <- factor(labels)
  codebook <- list(x = start, cl = factor(start_labels, levels(classes)))
  train <- getExportedValue("class", method)
  long <- function() train(data, classes, codebook, niter = steps)
  list(
    short = train(data, classes, codebook)$x,
    long = long()$x,
    seconds = if (timed) best_time(long) else 0
  )
}
