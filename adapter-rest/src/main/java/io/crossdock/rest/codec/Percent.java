package io.crossdock.rest.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.function.IntPredicate;

/** Percent-encoding. Netty represents each byte of a URL or a header as one character. */
public final class Percent {
    private static final HexFormat HEX = HexFormat.of();

    private Percent() {}

    static byte[] decode(String encoded, String where) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(encoded.length());
        int i = 0;
        while (i < encoded.length()) {
            char c = encoded.charAt(i++);
            if (c != '%') {
                out.write(c);
            } else if (i + 1 < encoded.length()
                    && HexFormat.isHexDigit(encoded.charAt(i))
                    && HexFormat.isHexDigit(encoded.charAt(i + 1))) {
                out.write(HexFormat.fromHexDigits(encoded, i, i + 2));
                i += 2;
            } else {
                throw Refusal.invalid(where + " has a % without two hex digits; write a percent sign as %25");
            }
        }
        return out.toByteArray();
    }

    public static String decodeText(String encoded, String where) {
        return utf8(decode(encoded, where), where);
    }

    static String utf8(byte[] bytes, String where) {
        if (!Text.isUtf8(bytes)) {
            throw Refusal.invalid(where + " is not valid UTF-8");
        }
        return new String(bytes, UTF_8);
    }

    public static String encode(byte[] bytes, IntPredicate plain) {
        StringBuilder out = new StringBuilder(bytes.length);
        for (byte b : bytes) {
            if (b != '%' && plain.test(b)) {
                out.append((char) b);
            } else {
                out.append('%').append(HEX.toHexDigits(b));
            }
        }
        return out.toString();
    }
}
