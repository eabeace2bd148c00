package io.crossdock.core.broker.net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.cert.CRL;
import java.security.cert.CertStore;
import java.security.cert.CertificateFactory;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CRL;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.TrustManagerFactory;

/** The revocation lists of {@code tls.clientCrl}. */
record Revocations(List<CRL> lists) {
    static final Revocations NONE = new Revocations(List.of());

    static Revocations parse(String pem) throws GeneralSecurityException {
        List<CRL> lists = pem.contains("-----BEGIN X509 CRL-----")
                ? List.copyOf(CertificateFactory.getInstance("X.509")
                        .generateCRLs(new ByteArrayInputStream(pem.getBytes(UTF_8))))
                : List.of();
        if (lists.isEmpty()) {
            throw new GeneralSecurityException("it must hold PEM blocks 'X509 CRL'");
        }
        return new Revocations(lists);
    }

    /** Only looks the serial numbers up, so it is cheap enough for an event loop. */
    boolean revokesAny(X509Certificate... chain) {
        for (CRL list : lists) {
            for (X509Certificate certificate : chain) {
                if (list.isRevoked(certificate)) {
                    return true;
                }
            }
        }
        return false;
    }

    /**
     * Trusts a chain only if a current list of each issuer clears it. With no revocation checker given, the JDK reads just
     * these lists, and calls no address that a certificate names.
     */
    TrustManagerFactory trust(X509Certificate[] authorities) throws GeneralSecurityException {
        // The JDK never checks an anchor, and an intermediate authority may be listed as one.
        List<X509Certificate> standing = standing(authorities);
        // It insists on an anchor. So if all are revoked they stay, but with no list that could clear a chain.
        Set<TrustAnchor> anchors = (standing.isEmpty() ? Stream.of(authorities) : standing.stream())
                .map(authority -> new TrustAnchor(authority, null))
                .collect(Collectors.toSet());
        PKIXBuilderParameters rules = new PKIXBuilderParameters(anchors, new X509CertSelector());
        rules.setRevocationEnabled(true);
        if (!standing.isEmpty()) {
            rules.addCertStore(CertStore.getInstance("Collection", new CollectionCertStoreParameters(lists)));
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
        factory.init(new CertPathTrustManagerParameters(rules));
        return factory;
    }

    /** Those that no list revokes. */
    List<X509Certificate> standing(X509Certificate[] authorities) {
        return Stream.of(authorities)
                .filter(authority -> !revokesAny(authority))
                .toList();
    }

    /** The first moment at which some authority has no current list left. */
    Optional<Instant> expiry() {
        return lists.stream()
                .map(X509CRL.class::cast)
                .filter(list -> list.getNextUpdate() != null)
                .collect(Collectors.toMap(
                        X509CRL::getIssuerX500Principal,
                        list -> list.getNextUpdate().toInstant(),
                        BinaryOperator.<Instant>maxBy(Comparator.naturalOrder())))
                .values()
                .stream()
                .min(Comparator.naturalOrder());
    }
}
