package io.crossdock.api.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;

/** Checks the field {@code trust} of a bridge or a webhook. */
public final class Trust {
    private Trust() {}

    /** Throws a refusal unless it is empty, or holds certificates that the URL's scheme would use. */
    public static void check(String pem, String scheme, boolean tls) {
        if (pem.isEmpty()) {
            return;
        }
        if (!tls) {
            throw Refusal.invalid(
                    "trust: " + scheme + ":// is not encrypted; use " + scheme + "s://, or leave trust out");
        }
        Refusal bad = Refusal.invalid("trust: it must hold the certificates themselves, in PEM form");
        try {
            if (CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))
                    .isEmpty()) {
                throw bad;
            }
        } catch (CertificateException e) {
            throw bad;
        }
    }
}
