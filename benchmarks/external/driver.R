# The other end of run_r: Rscript driver.R SCRIPT ARGUMENT_FOLDER RESULT_FOLDER

read_value <- function(path) {
  if (endsWith(path, ".txt")) return(readLines(path, encoding = "UTF-8"))
  numbers <- readBin(path, "double", file.size(path) / 8)
  header <- seq_len(numbers[1] + 1)
  values <- numbers[-header]
  if (numbers[1] > 1) dim(values) <- numbers[header[-1]]
  values
}

write_value <- function(value, path) {
  shape <- if (is.null(dim(value))) length(value) else dim(value)
  writeBin(as.double(c(length(shape), shape, value)), path)
}

# The least of three runs, or of as many as start within a second.
best_time <- function(call) {
  times <- c()
  while (length(times) < 3 && sum(times) < 1) {
    start <- Sys.time()
    call()
    times <- c(times, as.double(Sys.time() - start, units = "secs"))
  }
  min(times)
}

local({
  paths <- commandArgs(trailingOnly = TRUE)
  source(paths[1])
  files <- list.files(paths[2])
  arguments <- lapply(file.path(paths[2], files), read_value)
  names(arguments) <- tools::file_path_sans_ext(files)
  results <- do.call("main", arguments)
  for (name in names(results)) write_value(results[[name]], file.path(paths[3], name))
})
