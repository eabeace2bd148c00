package io.crossdock.stomp.codec;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The versions differ mostly in how a header is escaped. */
public enum Version {
    V1_0("1.0"),
    V1_1("1.1"),
    V1_2("1.2");

    private final String number;

    Version(String number) {
        this.number = number;
    }

    public String number() {
        return number;
    }

    /** The newest that a client's {@code accept-version} lists, or null. A client that sends none speaks 1.0. */
    public static @Nullable Version newestOf(@Nullable String accepted) {
        List<String> numbers = Stream.of(
                        Objects.requireNonNullElse(accepted, "1.0").split(",", -1))
                .map(String::strip)
                .toList();
        return Stream.of(V1_2, V1_1, V1_0)
                .filter(version -> numbers.contains(version.number))
                .findFirst()
                .orElse(null);
    }

    String unescape(String text) {
        if (this == V1_0) {
            return text.strip();
        }
        if (text.indexOf('\\') < 0) {
            return text;
        }
        StringBuilder plain = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '\\') {
                int known = ++i < text.length() ? "\\cnr".indexOf(text.charAt(i)) : -1;
                if (known < 0) {
                    throw Refusal.invalid(
                            "the header " + Text.quote(text) + " has an unknown escape; write a backslash twice");
                }
                c = "\\:\n\r".charAt(known);
            }
            plain.append(c);
        }
        return plain.toString();
    }

    /**
     * Writes one line. No text can start another header or end the frame: 1.0 has no escapes, and is still sent those for a
     * line's end and for a colon in a name.
     */
    public void appendHeader(StringBuilder out, String name, String value) {
        escape(out, name, true);
        escape(out.append(':'), value, this != V1_0);
        out.append('\n');
    }

    private void escape(StringBuilder out, String text, boolean colons) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            switch (c) {
                case '\n' -> out.append("\\n");
                case '\r' -> out.append(this == V1_1 ? "\r" : "\\r");
                case ':' -> out.append(colons ? "\\c" : ":");
                case '\\' -> out.append(this == V1_0 ? "\\" : "\\\\");
                case 0 -> out.append('\ufffd');
                default -> out.append(c);
            }
        }
    }
}
