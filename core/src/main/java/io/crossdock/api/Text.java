package io.crossdock.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;

/** Handles text that came from a user. */
public final class Text {
    private static final int MAX_QUOTED_CHARS = 200;

    private Text() {}

    /** In quotes, shortened and with control characters escaped: safe in an error or a log line. */
    public static String quote(String text) {
        boolean cut = text.length() > MAX_QUOTED_CHARS;
        return "'" + printable(cut ? text.substring(0, MAX_QUOTED_CHARS) : text) + (cut ? "...'" : "'");
    }

    /** Escapes whatever could break a line, move a cursor or reorder text. */
    public static String printable(String text) {
        StringBuilder out = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            boolean reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
            if (Character.isISOControl(c) || reorders) {
                out.append(String.format("\\u%04x", (int) c));
            } else {
                out.append(c);
            }
        }
        return out.toString();
    }

    public static boolean isUtf8(byte[] bytes) {
        return ByteBufUtil.isText(Unpooled.wrappedBuffer(bytes), UTF_8);
    }

    /** Valid UTF-8 with no control characters but white space. */
    public static boolean looksLikeText(byte[] bytes) {
        for (byte b : bytes) {
            if (b == 0x7f || (b >= 0 && b < 0x20 && b != '\t' && b != '\n' && b != '\r' && b != '\f')) {
                return false;
            }
        }
        return isUtf8(bytes);
    }
}
