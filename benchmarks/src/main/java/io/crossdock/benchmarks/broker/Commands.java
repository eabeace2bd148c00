package io.crossdock.benchmarks.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs short helper programs. */
final class Commands {
    private Commands() {}

    /** Returns standard output and error together. A non-zero exit fails with that text. */
    static String run(String... command) throws IOException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new BenchmarkFailure(String.join(" ", command) + " failed:\n" + output.strip());
        }
        return output;
    }

    static long number(String regex, String text) {
        Matcher matcher = Pattern.compile(regex).matcher(text);
        if (!matcher.find()) {
            throw new BenchmarkFailure("found no \"" + regex + "\" in:\n" + text);
        }
        return Long.parseLong(matcher.group(1));
    }
}
