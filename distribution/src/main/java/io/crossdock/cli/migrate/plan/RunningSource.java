package io.crossdock.cli.migrate.plan;

import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import java.net.ConnectException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The other broker, and the login there. */
public record RunningSource(
        URI url, String user, String password, @Nullable Path caFile) {
    /** The certificates in PEM form, or empty for the JVM's. */
    public String trust() {
        return caFile == null ? "" : String.join("\n", TextFile.read(caFile).lines());
    }

    /** The fields of an inbound bridge that logs in there. */
    public Map<String, Object> bridge(URI listener, String remote) {
        Map<String, Object> fields =
                new TreeMap<>(Map.of("url", listener.toString(), "direction", "in", "remote", remote));
        if (!user.isEmpty()) {
            fields.putAll(Map.of("user", user, "password", password));
        }
        if (caFile != null && listener.getScheme().endsWith("s")) {
            fields.put("trust", trust());
        }
        return fields;
    }

    public Failure unreachable(Throwable cause) {
        String why = cause instanceof ConnectException
                ? "nothing answers there"
                : Objects.requireNonNullElse(cause.getMessage(), cause.toString());
        return new Failure(Exit.UNREACHABLE, "cannot read " + url + ": " + why);
    }

    /** Leaves out the password. */
    @Override
    public String toString() {
        return url.toString();
    }
}
