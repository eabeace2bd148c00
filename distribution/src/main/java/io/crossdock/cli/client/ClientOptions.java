package io.crossdock.cli.client;

import io.crossdock.api.Namespace;
import io.crossdock.api.Text;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How a command finds the broker and logs in. No option takes the password, which other users could then see. */
public final class ClientOptions {
    private static final String DEFAULT_URL = "http://127.0.0.1:8080";

    @Option(names = "--url", paramLabel = "URL", description = "The broker. Default: $CROSSDOCK_URL, or " + DEFAULT_URL)
    @Nullable
    String url;

    @Option(
            names = "--user",
            paramLabel = "NAME",
            description = "Default: $CROSSDOCK_USER, or admin if there is a password.")
    @Nullable
    String user;

    @Option(
            names = "--password-file",
            paramLabel = "FILE",
            description = "Holds the password. Default: $CROSSDOCK_PASSWORD")
    @Nullable
    Path passwordFile;

    @Option(
            names = "--ca-file",
            paramLabel = "FILE",
            description = "The PEM certificates to trust for https. Default: $CROSSDOCK_CA_FILE")
    @Nullable
    String caFile;

    @Option(
            names = "--namespace",
            paramLabel = "NAME",
            description = "Default: $CROSSDOCK_NAMESPACE, or the user's own.")
    @Nullable
    String namespace;

    /** Null if the command names none. */
    public @Nullable String namespace(Shell shell) {
        String name = namespace != null ? namespace : shell.variable("CROSSDOCK_NAMESPACE");
        return name == null ? null : Namespace.checkName(name);
    }

    public RestClient connect(Shell shell) {
        String authorities = caFile != null ? caFile : shell.variable("CROSSDOCK_CA_FILE");
        String name = user != null ? user : shell.variable("CROSSDOCK_USER");
        String password = passwordFile != null ? firstLine(passwordFile) : shell.variable("CROSSDOCK_PASSWORD");
        String credentials = name == null && password == null
                ? null
                : Objects.requireNonNullElse(name, "admin") + ":" + Objects.requireNonNullElse(password, "");
        String given = url != null ? url : shell.variable("CROSSDOCK_URL");
        return new RestClient(
                base(Objects.requireNonNullElse(given, DEFAULT_URL)),
                credentials,
                authorities == null ? null : trusting(Path.of(authorities)),
                namespace(shell));
    }

    /** Trusts the certificates of a PEM file. */
    public static SSLContext trusting(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry("ca" + store.size(), certificate);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        } catch (IOException e) {
            throw Failure.unreadable(file, e);
        } catch (GeneralSecurityException e) {
            throw Failure.usage(file + " must hold PEM certificates");
        }
    }

    private static String base(String given) {
        if (given.contains("@")) {
            throw Failure.usage("the URL cannot hold a login; use --user and CROSSDOCK_PASSWORD");
        }
        String base = (given.contains("://") ? given : "http://" + given).replaceAll("/+$", "");
        if (!isHttp(base)) {
            throw Failure.usage(Text.quote(given) + " must be a URL such as " + DEFAULT_URL);
        }
        return base;
    }

    private static boolean isHttp(String base) {
        try {
            URI uri = new URI(base);
            return base.matches("https?://[^?#]+") && uri.getHost() != null && uri.getPort() <= 65_535;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    public static String firstLine(Path file) {
        try {
            return Files.readString(file)
                    .replaceFirst("^\\uFEFF", "")
                    .lines()
                    .findFirst()
                    .orElse("");
        } catch (IOException e) {
            throw Failure.unreadable(file, e);
        }
    }
}
