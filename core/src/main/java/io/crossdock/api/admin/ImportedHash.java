package io.crossdock.api.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Another broker's hash of a password, which can only check a password that is sent in the clear. */
record ImportedHash(byte[] salt, byte[] expected, UnaryOperator<byte[]> function) {
    private static final String BASE64 = "([A-Za-z0-9+/]+={0,2})";
    private static final Pattern RABBIT = Pattern.compile("rabbitmq-sha(256|512):" + BASE64);

    /** As in Mosquitto's password file: 6 is SHA-512, and 7 is PBKDF2 with its iterations. */
    private static final Pattern MOSQUITTO =
            Pattern.compile("\\$(?:6|7\\$([1-9]\\d{0,5}))\\$" + BASE64 + "\\$" + BASE64);

    static final int MIN_SALT_BYTES = 4;

    /** Null if the text is none. */
    static @Nullable ImportedHash parse(String text) {
        Matcher rabbit = RABBIT.matcher(text);
        Matcher mosquitto = MOSQUITTO.matcher(text);
        try {
            return rabbit.matches() ? ofRabbit(rabbit) : mosquitto.matches() ? ofMosquitto(mosquitto) : null;
        } catch (IllegalArgumentException notBase64) {
            return null;
        }
    }

    private static @Nullable ImportedHash ofRabbit(Matcher parts) {
        int bits = Integer.parseInt(parts.group(1));
        byte[] stored = Base64.getDecoder().decode(parts.group(2));
        byte[] salt = Arrays.copyOf(stored, MIN_SALT_BYTES);
        return stored.length != MIN_SALT_BYTES + bits / 8
                ? null
                : new ImportedHash(
                        salt,
                        Arrays.copyOfRange(stored, MIN_SALT_BYTES, stored.length),
                        password -> PasswordHash.digest(bits, salt, password));
    }

    private static @Nullable ImportedHash ofMosquitto(Matcher parts) {
        String iterations = parts.group(1);
        byte[] salt = Base64.getDecoder().decode(parts.group(2));
        byte[] expected = Base64.getDecoder().decode(parts.group(3));
        UnaryOperator<byte[]> function = iterations == null
                ? password -> PasswordHash.digest(512, password, salt)
                : password -> PasswordHash.pbkdf2(512, new String(password, UTF_8), salt, Integer.parseInt(iterations));
        return salt.length < MIN_SALT_BYTES || expected.length != 64
                ? null
                : new ImportedHash(salt, expected, function);
    }

    boolean matches(byte[] password) {
        return MessageDigest.isEqual(function.apply(password), expected);
    }
}
