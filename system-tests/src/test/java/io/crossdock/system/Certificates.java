package io.crossdock.system;

import io.vertx.core.Vertx;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/** An authority and its certificates, made by openssl in a folder. */
record Certificates(Path folder) {
    record Managers(KeyManager[] keys, TrustManager[] trust) {
        SSLContext context() throws GeneralSecurityException {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys, trust, null);
            return context;
        }
    }

    static Certificates create(Path folder) throws IOException {
        Certificates made = new Certificates(folder);
        made.request("ca");
        made.issue("server");
        return made;
    }

    void issue(String name) throws IOException {
        request(
                name,
                "-CA",
                "ca.pem",
                "-CAkey",
                "ca.key",
                "-addext",
                "subjectAltName=IP:127.0.0.1,DNS:localhost",
                "-addext",
                "basicConstraints=CA:FALSE");
    }

    private void request(String name, String... more) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Program.require("openssl"),
                "req",
                "-x509",
                "-newkey",
                "ec",
                "-pkeyopt",
                "ec_paramgen_curve:P-256",
                "-nodes",
                "-days",
                "2",
                "-subj",
                "/O=Test/CN=" + name,
                "-keyout",
                name + ".key",
                "-out",
                name + ".pem"));
        command.addAll(List.of(more));
        run(command);
    }

    /** Returns the authority's revocation list, which names these certificates and those that it named before. */
    String revoke(String... names) throws IOException {
        Files.writeString(folder.resolve("index"), "", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        Files.writeString(
                folder.resolve("ca.cnf"),
                "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ncertificate=ca.pem\nprivate_key=ca.key\ndefault_md=sha256\n");
        String openssl = Program.require("openssl");
        for (String name : names) {
            run(List.of(openssl, "ca", "-config", "ca.cnf", "-revoke", name + ".pem"));
        }
        run(List.of(openssl, "ca", "-config", "ca.cnf", "-gencrl", "-crldays", "2", "-out", "made.crl"));
        return Files.readString(folder.resolve("made.crl"));
    }

    private void run(List<String> command) throws IOException {
        try (Program openssl = Program.start(folder, Map.of(), command)) {
            openssl.result();
        }
    }

    String path(String file) {
        return folder.resolve(file).toString();
    }

    /** With null, the client shows no certificate. */
    Managers client(String name) throws Exception {
        Vertx vertx = Vertx.vertx();
        try {
            return new Managers(
                    name == null
                            ? null
                            : new PemKeyCertOptions()
                                    .setCertPath(path(name + ".pem"))
                                    .setKeyPath(path(name + ".key"))
                                    .getKeyManagerFactory(vertx)
                                    .getKeyManagers(),
                    new PemTrustOptions()
                            .addCertPath(path("ca.pem"))
                            .getTrustManagerFactory(vertx)
                            .getTrustManagers());
        } finally {
            vertx.close().await();
        }
    }
}
