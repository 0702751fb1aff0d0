package dev.varve.jobs.commands;

import dev.varve.api.Job;
import java.io.PrintWriter;
import java.util.Optional;

/** What a command line is run with: its streams and, from a program's own main, its job. */
public record Invocation(PrintWriter out, PrintWriter err, Optional<Job> job) {}
