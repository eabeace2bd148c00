package io.crossdock.cli.migrate.plan;

import io.crossdock.cli.client.ClientOptions;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a migration finds the other broker and logs in there. */
public final class SourceOptions {
    @Option(names = "--from", paramLabel = "URL", description = "The running broker. Without it no message is moved.")
    @Nullable
    String url;

    @Option(names = "--source-user", paramLabel = "NAME", description = "The login there.")
    String user = "";

    @Option(names = "--source-password-file", paramLabel = "FILE", description = "Default: $CROSSDOCK_SOURCE_PASSWORD")
    @Nullable
    Path passwordFile;

    @Option(names = "--source-ca-file", paramLabel = "FILE", description = "The PEM certificates to trust there.")
    @Nullable
    Path caFile;

    /** Null without {@code --from}. The first scheme is that of a URL without one. */
    public @Nullable RunningSource open(Shell shell, String... schemes) {
        if (url == null) {
            return null;
        }
        String whole = url.contains("://") ? url.replaceFirst("^tcp:", schemes[0] + ":") : schemes[0] + "://" + url;
        try {
            URI parsed = new URI(whole.replaceAll("/+$", ""));
            if (List.of(schemes).contains(parsed.getScheme())
                    && parsed.getRawAuthority() != null
                    && !whole.matches(".*[@?#].*")) {
                String password = passwordFile != null
                        ? ClientOptions.firstLine(passwordFile)
                        : shell.variable("CROSSDOCK_SOURCE_PASSWORD");
                return new RunningSource(parsed, user, Objects.requireNonNullElse(password, ""), caFile);
            }
        } catch (URISyntaxException malformed) {
            // The URL is not repeated in the refusal, since it may hold a password.
        }
        throw Failure.usage("--from must look like " + schemes[0] + "://HOST:PORT or " + schemes[1]
                + "://HOST:PORT, with the login in --source-user");
    }
}
