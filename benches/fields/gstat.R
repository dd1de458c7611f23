# Ordinary kriging with gstat: a Matern variogram fitted to a sample, and a local neighbourhood.
# Reads log.csv and places.csv, writes gstat.csv, and prints the CPU time of the fit and the kriging alone.
suppressMessages(library(gstat))
log <- read.csv("log.csv")
places <- read.csv("places.csv")
neighbours <- as.integer(commandArgs(TRUE)[1])
share <- as.numeric(commandArgs(TRUE)[2])
set.seed(1)

began <- proc.time()
sampled <- log[sample(nrow(log), min(nrow(log), 5000)), ]
# Only short distances matter within a neighbourhood, so the variogram stops at a share of the side.
empirical <- variogram(value ~ 1, ~ x + y, sampled, cutoff = share * diff(range(log$x)))
model <- suppressWarnings(fit.variogram(empirical, vgm(NA, "Mat", NA, NA), fit.kappa = c(0.3, 0.5, 0.75, 1, 1.25, 1.5, 2, 3)))
# Without a nugget, close readings make the system singular.
model$psill[1] <- max(model$psill[1], 1e-6 * model$psill[2])
kriged <- krige(value ~ 1, ~ x + y, log, places, model, nmax = neighbours, debug.level = 0)
cat(sum((proc.time() - began)[1:2]))
write.csv(kriged[, c("var1.pred", "var1.var")], "gstat.csv", row.names = FALSE)
