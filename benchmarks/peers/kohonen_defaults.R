# One run with the default settings. It starts from rows, so gaps in those are filled.
main <- function(data, side, seed, epochs) {
  set.seed(seed)
  data[is.nan(data)] <- NA
  init <- data[sample(nrow(data), side^2), ]
  init[is.na(init)] <- colMeans(data, na.rm = TRUE)[col(init)[is.na(init)]]
  start <- Sys.time()
  map <- kohonen::som(
    data, kohonen::somgrid(side, side), rlen = epochs, init = init, maxNA.fraction = 1
  )
  seconds <- as.double(Sys.time() - start, units = "secs")
  list(seconds = seconds, weights = kohonen::getCodes(map))
}
