package io.crossdock.cluster.transport;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Mutual TLS between nodes. Any certificate from the cluster's own authority is a node's, whatever its address. */
public final class Tls {
    static final String AUTHORITY = "ca.pem";
    static final String CERTIFICATE = "node.pem";
    static final String KEY = "node.key";

    private static final Pattern KEY_FORM = Pattern.compile("-----BEGIN PRIVATE KEY-----([^-]+)-----END");

    private final Path folder;
    private @Nullable SSLContext context;
    private List<FileTime> loaded = List.of();

    public Tls(Path folder) throws IOException {
        this.folder = folder;
        context();
    }

    /** Blocks. */
    SSLEngine newEngine(boolean calling) throws IOException {
        SSLEngine engine = context().createSSLEngine();
        engine.setUseClientMode(calling);
        engine.setNeedClientAuth(!calling);
        engine.setEnabledProtocols(new String[] {"TLSv1.3"});
        return engine;
    }

    /** Shakes hands on a connected socket, and blocks. */
    public SSLSocket secure(Socket plain, boolean calling) throws IOException {
        SSLSocket socket = (SSLSocket) context().getSocketFactory().createSocket(plain, null, plain.getPort(), true);
        socket.setUseClientMode(calling);
        socket.setNeedClientAuth(!calling);
        socket.setEnabledProtocols(new String[] {"TLSv1.3"});
        socket.startHandshake();
        return socket;
    }

    /** Reloads the files when they change, so that new connections use renewed certificates. */
    private synchronized SSLContext context() throws IOException {
        List<FileTime> times = new ArrayList<>();
        for (String name : List.of(AUTHORITY, CERTIFICATE, KEY)) {
            times.add(Files.getLastModifiedTime(folder.resolve(name)));
        }
        if (context == null || !times.equals(loaded)) {
            try {
                context = load();
            } catch (GeneralSecurityException | IllegalArgumentException e) {
                throw new IOException(e.getMessage(), e);
            }
            loaded = times;
        }
        return context;
    }

    private SSLContext load() throws IOException, GeneralSecurityException {
        Certificate[] chain = certificates(CERTIFICATE);
        Matcher pem = KEY_FORM.matcher(Files.readString(folder.resolve(KEY)));
        if (!pem.find()) {
            throw new IOException(KEY + " must hold an unencrypted PKCS#8 key");
        }
        PrivateKey key = KeyFactory.getInstance(chain[0].getPublicKey().getAlgorithm())
                .generatePrivate(new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(pem.group(1))));
        KeyStore own = emptyStore();
        own.setKeyEntry("node", key, new char[0], chain);
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(own, new char[0]);
        KeyStore trusted = emptyStore();
        for (Certificate authority : certificates(AUTHORITY)) {
            trusted.setCertificateEntry("authority-" + trusted.size(), authority);
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext next = SSLContext.getInstance("TLS");
        next.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return next;
    }

    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }

    private Certificate[] certificates(String name) throws IOException, GeneralSecurityException {
        try (InputStream in = Files.newInputStream(folder.resolve(name))) {
            Certificate[] found = CertificateFactory.getInstance("X.509")
                    .generateCertificates(in)
                    .toArray(Certificate[]::new);
            if (found.length == 0) {
                throw new IOException(name + " holds no certificate");
            }
            return found;
        }
    }
}
