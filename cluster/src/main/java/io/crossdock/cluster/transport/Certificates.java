package io.crossdock.cluster.transport;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** Makes the files that {@link Tls} reads. The authority's key is thrown away, so nothing else can ever be signed with it. */
public final class Certificates {
    private static final Duration LIFETIME = Duration.ofDays(3_650);
    private static final String AUTHORITY_NAME = "CN=Crossdock cluster authority ";

    private Certificates() {}

    public static void make(Path folder) throws IOException {
        for (String name : List.of(Tls.AUTHORITY, Tls.CERTIFICATE, Tls.KEY)) {
            if (Files.exists(folder.resolve(name))) {
                throw new IOException(folder.resolve(name) + " exists; choose an empty folder");
            }
        }
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            KeyPair authority = generator.generateKeyPair();
            KeyPair node = generator.generateKeyPair();
            X500Name issuer = new X500Name(AUTHORITY_NAME + UUID.randomUUID());
            Files.createDirectories(folder);
            Files.createFile(
                    folder.resolve(Tls.KEY),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            write(folder.resolve(Tls.KEY), "PRIVATE KEY", node.getPrivate().getEncoded());
            write(folder.resolve(Tls.AUTHORITY), "CERTIFICATE", sign(issuer, authority, issuer, authority.getPublic()));
            write(
                    folder.resolve(Tls.CERTIFICATE),
                    "CERTIFICATE",
                    sign(issuer, authority, new X500Name("CN=Crossdock node"), node.getPublic()));
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static byte[] sign(X500Name issuer, KeyPair authority, X500Name subject, PublicKey key)
            throws IOException, OperatorCreationException {
        // A day early, for nodes whose clocks are behind.
        Instant from = Instant.now().minus(Duration.ofDays(1));
        return new JcaX509v3CertificateBuilder(
                        issuer,
                        new BigInteger(100, new SecureRandom()),
                        Date.from(from),
                        Date.from(from.plus(LIFETIME)),
                        subject,
                        key)
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(subject.equals(issuer)))
                .build(new JcaContentSignerBuilder("SHA256withECDSA").build(authority.getPrivate()))
                .getEncoded();
    }

    private static void write(Path file, String label, byte[] der) throws IOException {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        Files.writeString(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }
}
