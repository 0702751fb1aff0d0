package dev.varve.jobs.commands;

import dev.varve.api.Job;
import java.util.Optional;
import java.io.PrintWriter;

/** What a command line is run with: its streams and, from a program's own main, its job. */
public record Invocation(PrintWriter out, PrintWriter err, Optional<Job> job) {}
