package io.crossdock.core.broker.net;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.concurrent.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** One version of the PEM files, in the form that Netty takes. */
public final class Tls {
    private static final Set<String> PROTOCOLS = Set.of("TLSv1.2", "TLSv1.3");
    private static final int CACHED_SESSIONS = 2_000;

    /** The name under which a session keeps the authorities that its client's certificate last passed. */
    private static final String PASSED = "io.crossdock.authorities";

    private final SslContext context;
    private final @Nullable X509TrustManager clientTrust;
    private final Set<X509Certificate> clientAuthorities;
    private final Revocations revocations;

    private final Instant expiry;

    private Tls(Vertx vertx, Settings settings, Map<Setting<String>, String> files) {

        PemKeyCertOptions identity = new PemKeyCertOptions()
                .addCertValue(Buffer.buffer(requireNonNull(files.get(SecuritySettings.TLS_CERTIFICATE))))
                .addKeyValue(Buffer.buffer(requireNonNull(files.get(SecuritySettings.TLS_KEY))));
        String reading = "tls.certificate and tls.key";
        try {
            KeyManagerFactory keys = identity.getKeyManagerFactory(vertx);
            KeyStore store = identity.loadKeyStore(vertx);
            String alias = store.aliases().nextElement();
            X509KeyManager manager = (X509KeyManager) keys.getKeyManagers()[0];
            X509Certificate own = (X509Certificate) store.getCertificate(alias);
            checkPair(manager.getPrivateKey(alias), own);
            expiry = own.getNotAfter().toInstant();
            SslContextBuilder builder = SslContextBuilder.forServer(keys)
                    .sslProvider(SslProvider.JDK)
                    .protocols(PROTOCOLS)
                    .sessionCacheSize(CACHED_SESSIONS);
            String authorities = files.get(SecuritySettings.TLS_CLIENT_CA);
            String lists = files.get(SecuritySettings.TLS_CLIENT_CRL);
            reading = "tls.clientCrl";
            revocations = lists == null ? Revocations.NONE : Revocations.parse(lists);
            X509TrustManager checker = null;
            if (authorities != null) {
                reading = "tls.clientCa";
                boolean required = settings.get(SecuritySettings.TLS_CLIENT_CERTIFICATES)
                        == SecuritySettings.ClientCertificates.REQUIRED;
                PemTrustOptions trust = new PemTrustOptions().addCertValue(Buffer.buffer(authorities));
                TrustManagerFactory factory = trust.getTrustManagerFactory(vertx);
                checker = (X509TrustManager) factory.getTrustManagers()[0];
                if (lists != null) {
                    factory = revocations.trust(checker.getAcceptedIssuers());
                    checker = (X509TrustManager) factory.getTrustManagers()[0];
                }
                builder.trustManager(factory).clientAuth(required ? ClientAuth.REQUIRE : ClientAuth.OPTIONAL);
            }
            clientTrust = checker;
            clientAuthorities =
                    checker == null ? Set.of() : Set.copyOf(revocations.standing(checker.getAcceptedIssuers()));
            context = builder.build();
        } catch (Exception e) {
            throw Refusal.invalid(reading + ": " + e.getMessage());
        }
    }

    /** Null if the settings ask for no TLS. It blocks. */
    public static @Nullable WatchedFiles<Tls> load(Vertx vertx, Settings settings) {
        boolean wanted = !settings.get(SecuritySettings.TLS_CERTIFICATE).isEmpty();
        if (wanted == settings.get(SecuritySettings.TLS_KEY).isEmpty()) {
            throw Refusal.invalid("tls.certificate and tls.key go together");
        }
        boolean hasAuthorities = !settings.get(SecuritySettings.TLS_CLIENT_CA).isEmpty();
        if (!wanted
                && (hasAuthorities || !settings.get(SecuritySettings.TLS_ONLY).isEmpty())) {
            throw Refusal.invalid("tls.clientCa and tls.only need tls.certificate");
        }
        var clientCertificates = settings.get(SecuritySettings.TLS_CLIENT_CERTIFICATES);
        if (!hasAuthorities && clientCertificates == SecuritySettings.ClientCertificates.REQUIRED) {
            throw Refusal.invalid("tls.clientCertificates needs tls.clientCa");
        }
        if (!hasAuthorities && !settings.get(SecuritySettings.TLS_CLIENT_CRL).isEmpty()) {
            throw Refusal.invalid("tls.clientCrl needs tls.clientCa");
        }
        var paths = List.of(
                SecuritySettings.TLS_CERTIFICATE,
                SecuritySettings.TLS_KEY,
                SecuritySettings.TLS_CLIENT_CA,
                SecuritySettings.TLS_CLIENT_CRL);
        return wanted ? new WatchedFiles<>(settings, paths, files -> new Tls(vertx, settings, files)) : null;
    }

    /** The two files are replaced one after the other, and may be read in between. */
    private static void checkPair(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        if (!signature.verify(signed)) {
            throw new GeneralSecurityException("the key is not that of the first certificate");
        }
    }

    /** The caller bounds the time of the handshake. */
    SslHandler newHandler(ByteBufAllocator allocator, Executor costlySteps) {
        SslHandler handler = context.newHandler(allocator, costlySteps);
        handler.setHandshakeTimeoutMillis(0);
        if (clientTrust != null) {
            Future<?> unused = handler.handshakeFuture().addListener(done -> {
                if (done.isSuccess() && peerChain(handler.engine().getSession()).length > 0) {
                    handler.engine().getSession().putValue(PASSED, clientAuthorities);
                }
            });
        }
        return handler;
    }

    /** Why the certificate that a client showed, maybe under an earlier version of the files, no longer holds, or null. */
    public @Nullable String objection(SSLSession session) {
        X509Certificate[] chain = peerChain(session);
        if (revocations.revokesAny(chain)) {
            return "tls.clientCrl revokes its certificate";
        }
        return disowns(session, chain) ? "tls.clientCa no longer vouches for its certificate" : null;
    }

    /** A chain is checked again only after an authority has been removed. */
    private boolean disowns(SSLSession session, X509Certificate[] chain) {
        if (clientTrust == null
                || chain.length == 0
                || (session.getValue(PASSED) instanceof Set<?> passed && clientAuthorities.containsAll(passed))) {
            return false;
        }
        try {
            clientTrust.checkClientTrusted(chain, chain[0].getPublicKey().getAlgorithm());
            session.putValue(PASSED, clientAuthorities);
            return false;
        } catch (CertificateException untrusted) {
            return true;
        }
    }

    private static X509Certificate[] peerChain(SSLSession session) {
        try {
            Certificate[] chain = session.getPeerCertificates();
            return Arrays.copyOf(chain, chain.length, X509Certificate[].class);
        } catch (SSLPeerUnverifiedException none) {
            return new X509Certificate[0];
        }
    }

    public Instant expiry() {
        return expiry;
    }

    /** When a list of {@code tls.clientCrl} runs out, and its authority's clients can no longer connect. */
    public Optional<Instant> revocationsExpiry() {
        return revocations.expiry();
    }

    /** The common name of the client's certificate, or null. */
    public static @Nullable String certifiedUser(@Nullable SSLSession session) {
        try {
            return session == null
                    ? null
                    : new LdapName(session.getPeerPrincipal().getName())
                            .getRdns().stream()
                                    .filter(part -> part.getType().equalsIgnoreCase("CN"))
                                    .map(part -> part.getValue().toString())
                                    .reduce((outer, inner) -> inner)
                                    .orElse(null);
        } catch (SSLPeerUnverifiedException | InvalidNameException none) {
            return null;
        }
    }
}
