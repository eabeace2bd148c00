package io.crossdock.cli.shell;

import io.crossdock.api.Refusal;
import io.crossdock.core.broker.config.StartupFailure;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** Ends a command with one line for the user. */
public final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Exit exit;

    private final transient Map<String, ?> problem;

    public Failure(Exit exit, String line) {
        this(exit, line, Map.of());
    }

    public Failure(Exit exit, String line, Map<String, ?> problem) {
        super(line, null, false, false);
        this.exit = exit;
        this.problem = problem;
    }

    public static Failure usage(String line) {
        return new Failure(Exit.USAGE, line);
    }

    /** Empty for a bug, whose stack trace is worth showing. */
    public static Optional<Failure> of(Exception thrown) {
        if (thrown instanceof Refusal refusal) {
            return Optional.of(usage(refusal.detail()));
        }
        if (thrown instanceof StartupFailure || thrown instanceof IOException) {
            return Optional.of(new Failure(Exit.FAILED, String.valueOf(thrown.getMessage())));
        }
        return thrown instanceof Failure failure ? Optional.of(failure) : Optional.empty();
    }

    public static Failure unreadable(Path file, IOException cause) {
        String why = cause instanceof NoSuchFileException ? "there is no such file" : cause.toString();
        return usage("cannot read " + file + ": " + why);
    }

    public Exit exit() {
        return exit;
    }

    /** The problem document of a broker that is busy or unavailable, and otherwise empty. */
    public Map<String, ?> problem() {
        return problem;
    }
}
