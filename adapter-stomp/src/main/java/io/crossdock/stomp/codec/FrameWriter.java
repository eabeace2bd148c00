package io.crossdock.stomp.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Connection;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/** Writes the broker's frames in the version that was agreed. */
public record FrameWriter(Connection socket, Version version) {
    private static final byte[] NO_BODY = {};

    /** Takes names and values in turn, and leaves out a header whose value is null. */
    public void write(String command, @Nullable String... headers) {
        write(command, NO_BODY, NO_BODY, headers);
    }

    /** The further headers are encoded already. */
    public void write(String command, byte[] further, byte[] body, @Nullable String... headers) {
        StringBuilder head = new StringBuilder(command).append('\n');
        for (int i = 0; i < headers.length; i += 2) {
            String value = headers[i + 1];
            if (value != null) {
                version.appendHeader(head, String.valueOf(headers[i]), value);
            }
        }
        ByteBuf out = socket.out();
        out.writeCharSequence(head, UTF_8);
        out.writeBytes(further).writeByte('\n');
        socket.write(body, 0, body.length);
        // Some clients read by lines, and see a frame only once one has ended.
        socket.out().writeByte(0).writeByte('\n');
    }

    public void error(String detail, @Nullable String receipt) {
        byte[] body = detail.getBytes(UTF_8);
        write(
                "ERROR",
                NO_BODY,
                body,
                "message",
                detail,
                "receipt-id",
                receipt,
                "content-type",
                "text/plain;charset=utf-8",
                "content-length",
                Integer.toString(body.length));
    }
}
