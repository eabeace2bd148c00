package io.crossdock.api.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of a password: the verifiers of SCRAM (RFC 5802) for SHA-256 and SHA-512, which are salted PBKDF2. They
 * check a password that is sent in the clear too. An {@link ImportedHash} does only that. Kafka's tools set each verifier
 * by itself, with a salt and maybe a password of its own.
 */
public final class PasswordHash {
    public static final int DEFAULT_ITERATIONS = 16_384;
    public static final int MIN_ITERATIONS = 4_096;
    public static final int MAX_ITERATIONS = 1_000_000;
    static final int MAX_PASSWORD_BYTES = 4_096;

    private static final String BASE64 = "([A-Za-z0-9+/]+={0,2})";
    private static final Pattern OWN = Pattern.compile("scram:(\\d{4,7})" + (":" + BASE64).repeat(5));
    private static final String SEPARATE_PREFIX = "scram-sha";
    private static final Pattern SEPARATE =
            Pattern.compile(SEPARATE_PREFIX + "(256|512):(\\d{4,7})" + (":" + BASE64).repeat(3));

    private static final SecureRandom RANDOM = new SecureRandom();

    /** The keys for one hash function, which {@code bits} names. */
    public record Verifier(int bits, int iterations, byte[] salt, byte[] storedKey, byte[] serverKey) {
        /** From a password that has been through PBKDF2 already. */
        public static Verifier ofSalted(int bits, int iterations, byte[] salt, byte[] salted) {
            return new Verifier(
                    bits,
                    iterations,
                    salt,
                    digest(bits, hmac(bits, salted, "Client Key")),
                    hmac(bits, salted, "Server Key"));
        }
    }

    private final String text;
    private final List<Verifier> verifiers;

    private PasswordHash(String text, List<Verifier> verifiers) {
        this.text = text;
        this.verifiers = verifiers;
    }

    /** Slow on purpose, so keep it off event loops. */
    public static PasswordHash of(String password, int iterations) {
        return of(password, iterations, new byte[0]);
    }

    /** The hash to replace this imported one. Its salt starts with the old, by which every node knows that the password is the same. */
    public PasswordHash renew(String password, int iterations) {
        return of(password, iterations, saltStart());
    }

    /** Whether the two are equal, or one is the other {@link #renew renewed}. */
    public boolean isOfSamePassword(PasswordHash other) {
        return isImported() == other.isImported() ? equals(other) : Arrays.equals(saltStart(), other.saltStart());
    }

    private byte[] saltStart() {
        ImportedHash imported = ImportedHash.parse(text);
        return Arrays.copyOf(
                imported != null ? imported.salt() : verifiers.get(0).salt(), ImportedHash.MIN_SALT_BYTES);
    }

    private static PasswordHash of(String password, int iterations, byte[] saltStart) {
        byte[] salt = new byte[16];
        RANDOM.nextBytes(salt);
        System.arraycopy(saltStart, 0, salt, 0, saltStart.length);
        Verifier small = derive(256, password, salt, iterations);
        Verifier large = derive(512, password, salt, iterations);
        return parse("scram:" + iterations + ":"
                + encode(salt, small.storedKey(), small.serverKey(), large.storedKey(), large.serverKey()));
    }

    /**
     * The hash after a change of single verifiers, or null if none is left. A new verifier replaces the whole of an ordinary
     * password, which would otherwise live on under the other hash function.
     */
    public static @Nullable PasswordHash changed(
            @Nullable PasswordHash old, List<Verifier> added, Set<Integer> removedBits) {
        Map<Integer, Verifier> byBits = new TreeMap<>();
        if (old != null && (added.isEmpty() || old.isSeparate())) {
            old.verifiers.forEach(verifier -> byBits.put(verifier.bits(), verifier));
        }
        byBits.keySet().removeAll(removedBits);
        added.forEach(verifier -> byBits.put(verifier.bits(), verifier));
        return byBits.isEmpty()
                ? null
                : parse(byBits.values().stream()
                        .map(each -> SEPARATE_PREFIX + each.bits() + ":" + each.iterations() + ":"
                                + encode(each.salt(), each.storedKey(), each.serverKey()))
                        .collect(Collectors.joining(",")));
    }

    private static String encode(byte[]... fields) {
        return Stream.of(fields).map(Base64.getEncoder()::encodeToString).collect(Collectors.joining(":"));
    }

    /** Whether its verifiers were set one by one, and so may stand for different passwords. */
    public boolean isSeparate() {
        return text.startsWith(SEPARATE_PREFIX);
    }

    private static Verifier parseSeparate(String text) {
        Matcher parts = SEPARATE.matcher(text);
        if (!parts.matches()) {
            throw malformed();
        }
        Verifier verifier = new Verifier(
                Integer.parseInt(parts.group(1)),
                Integer.parseInt(parts.group(2)),
                decode(parts, 3),
                decode(parts, 4),
                decode(parts, 5));
        if (verifier.iterations() < MIN_ITERATIONS
                || verifier.iterations() > MAX_ITERATIONS
                || verifier.storedKey().length != verifier.bits() / 8
                || verifier.serverKey().length != verifier.bits() / 8) {
            throw malformed();
        }
        return verifier;
    }

    public static PasswordHash parse(String text) {
        if (text.startsWith(SEPARATE_PREFIX)) {
            return new PasswordHash(
                    text,
                    Stream.of(text.split(",", 2))
                            .map(PasswordHash::parseSeparate)
                            .toList());
        }
        Matcher own = OWN.matcher(text);
        if (own.matches()) {
            int iterations = Integer.parseInt(own.group(1));
            Verifier small = new Verifier(256, iterations, decode(own, 2), decode(own, 3), decode(own, 4));
            Verifier large = new Verifier(512, iterations, small.salt(), decode(own, 5), decode(own, 6));
            if (iterations >= MIN_ITERATIONS
                    && iterations <= MAX_ITERATIONS
                    && small.storedKey().length == 32
                    && large.serverKey().length == 64) {
                return new PasswordHash(text, List.of(small, large));
            }
        } else if (ImportedHash.parse(text) != null) {
            return new PasswordHash(text, List.of());
        }
        throw malformed();
    }

    private static byte[] decode(Matcher parts, int group) {
        try {
            return Base64.getDecoder().decode(parts.group(group));
        } catch (IllegalArgumentException e) {
            throw malformed();
        }
    }

    private static Refusal malformed() {
        return Refusal.invalid("passwordHash: must be the whole line that 'crossdock user hash' prints");
    }

    /** Slow on purpose, so keep it off event loops. */
    public boolean matches(byte[] password) {
        if (password.length == 0 || password.length > MAX_PASSWORD_BYTES || !Text.isUtf8(password)) {
            return false;
        }
        if (isImported()) {
            return requireNonNull(ImportedHash.parse(text)).matches(password);
        }
        return verifiers.stream()
                .limit(isSeparate() ? verifiers.size() : 1)
                .anyMatch(known -> MessageDigest.isEqual(
                        derive(known.bits(), new String(password, UTF_8), known.salt(), known.iterations())
                                .storedKey(),
                        known.storedKey()));
    }

    /** Whether it is another broker's fast hash, to be replaced once the password is seen. */
    public boolean isImported() {
        return verifiers.isEmpty();
    }

    public Optional<Verifier> verifier(int bits) {
        return verifiers.stream().filter(verifier -> verifier.bits() == bits).findAny();
    }

    /** What {@link #parse} reads. */
    public String print() {
        return text;
    }

    private static Verifier derive(int bits, String password, byte[] salt, int iterations) {
        return Verifier.ofSalted(bits, iterations, salt, pbkdf2(bits, password, salt, iterations));
    }

    static byte[] pbkdf2(int bits, String password, byte[] salt, int iterations) {
        try {
            return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA" + bits)
                    .generateSecret(new PBEKeySpec(password.toCharArray(), salt, iterations, bits))
                    .getEncoded();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    public static byte[] hmac(int bits, byte[] key, String text) {
        try {
            Mac mac = Mac.getInstance("HmacSHA" + bits);
            mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
            return mac.doFinal(text.getBytes(UTF_8));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    public static byte[] digest(int bits, byte[]... pieces) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-" + bits);
            Arrays.stream(pieces).forEach(digest::update);
            return digest.digest();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PasswordHash hash && text.equals(hash.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return "(hidden)";
    }
}
