package io.crossdock.cli.shell;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Splits a stream at LF or CRLF without decoding it, so that any bytes pass. */
public final class Lines {
    private final InputStream in;
    private final byte[] buffer = new byte[1 << 16];
    private int start;
    private int end;

    public Lines(InputStream in) {
        this.in = in;
    }

    /** Null at the end. */
    public byte @Nullable [] next() throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        while (true) {
            int lineEnd = lineEnd();
            line.write(buffer, start, lineEnd - start);
            if (lineEnd < end) {
                start = lineEnd + 1;
                byte[] bytes = line.toByteArray();
                return bytes.length > 0 && bytes[bytes.length - 1] == '\r'
                        ? Arrays.copyOf(bytes, bytes.length - 1)
                        : bytes;
            }
            start = 0;
            end = Math.max(0, in.read(buffer));
            if (end == 0) {
                return line.size() == 0 ? null : line.toByteArray();
            }
        }
    }

    /** Whether a whole line has been read already, so that {@link #next} will not wait. */
    public boolean isReady() {
        return lineEnd() < end;
    }

    private int lineEnd() {
        int i = start;
        while (i < end && buffer[i] != '\n') {
            i++;
        }
        return i;
    }
}
