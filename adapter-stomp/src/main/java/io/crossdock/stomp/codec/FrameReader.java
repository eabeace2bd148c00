package io.crossdock.stomp.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Cuts frames out of a connection's input. It remembers how far it has looked, so a frame in many pieces is scanned once. */
public final class FrameReader {
    private static final Set<String> COMMANDS = Set.of(
            "CONNECT",
            "STOMP",
            "SEND",
            "SUBSCRIBE",
            "UNSUBSCRIBE",
            "ACK",
            "NACK",
            "BEGIN",
            "COMMIT",
            "ABORT",
            "DISCONNECT");
    private static final int MAX_COMMAND_BYTES = 16;
    private static final byte[] NO_BODY = {};

    private final int maxHeaderBytes;
    private final int maxBodyBytes;
    private @Nullable String command;
    private Map<String, String> headers = new LinkedHashMap<>();
    private int headerBytes;
    private boolean inBody;
    private long contentLength;
    private int scannedBytes;

    public FrameReader(int maxHeaderBytes, int maxBodyBytes) {
        this.maxHeaderBytes = maxHeaderBytes;
        this.maxBodyBytes = maxBodyBytes;
    }

    /** Consumes what it can, and returns a frame once it is whole. After a refusal the connection must close. */
    public @Nullable Frame next(ByteBuf in, Version version) {
        while (!inBody) {
            String line = line(in);
            if (line == null) {
                return null;
            } else if (command == null) {
                begin(line.strip());
            } else if (!line.isEmpty()) {
                header(line, version);
            } else {
                inBody = true;
                contentLength = new Frame(command, headers, NO_BODY).number(-1, "content-length");
            }
        }
        return body(in);
    }

    /** The receipt that the frame being read has asked for, if that is known yet. */
    public @Nullable String receipt() {
        return headers.get("receipt");
    }

    private @Nullable String line(ByteBuf in) {
        int sizeBytes = distanceTo(in, '\n');
        int seenBytes = sizeBytes < 0 ? in.readableBytes() : sizeBytes + 1;
        if (command == null && seenBytes > MAX_COMMAND_BYTES) {
            throw Refusal.invalid("a STOMP frame starts with a command on a line of its own");
        }
        if (headerBytes + seenBytes > maxHeaderBytes) {
            throw Refusal.tooLarge("the headers take more than limits.propertiesSize");
        }
        if (sizeBytes < 0) {
            return null;
        }
        if (!ByteBufUtil.isText(in, in.readerIndex(), sizeBytes, UTF_8)) {
            throw Refusal.invalid("a header is not UTF-8");
        }
        String line = in.toString(in.readerIndex(), sizeBytes, UTF_8);
        in.skipBytes(seenBytes);
        headerBytes += command == null ? 0 : seenBytes;
        return line.endsWith("\r") ? line.substring(0, line.length() - 1) : line;
    }

    private int distanceTo(ByteBuf in, char end) {
        int at = in.indexOf(in.readerIndex() + scannedBytes, in.writerIndex(), (byte) end);
        scannedBytes = at < 0 ? in.readableBytes() : 0;
        return at < 0 ? -1 : at - in.readerIndex();
    }

    /** An empty line between frames is a heartbeat. */
    private void begin(String line) {
        if (!line.isEmpty() && !COMMANDS.contains(line)) {
            throw Refusal.invalid(Text.quote(line) + " is not a STOMP command");
        }
        command = line.isEmpty() ? null : line;
    }

    private void header(String line, Version version) {
        int colon = line.indexOf(':');
        if (colon < 1 || line.indexOf(0) >= 0) {
            throw Refusal.invalid("a header must be NAME:VALUE, and an empty line must follow the last");
        }
        String name = line.substring(0, colon);
        String value = line.substring(colon + 1);
        // A password is never escaped, nor trimmed.
        headers.putIfAbsent(
                version.unescape(name),
                name.equals("passcode") && version == Version.V1_0 ? value : version.unescape(value));
    }

    private @Nullable Frame body(ByteBuf in) {
        long sizeBytes = contentLength >= 0 ? contentLength : distanceTo(in, '\0');
        if ((sizeBytes < 0 ? in.readableBytes() : sizeBytes) > maxBodyBytes) {
            throw Refusal.tooLarge("the body is larger than limits.messageSize, " + maxBodyBytes + " bytes");
        }
        if (sizeBytes < 0 || in.readableBytes() <= sizeBytes) {
            return null;
        }
        byte[] body = new byte[(int) sizeBytes];
        if (in.readBytes(body).readByte() != 0) {
            throw Refusal.invalid("the body is longer than its content-length, which counts bytes and not characters");
        }
        Frame frame = new Frame(requireNonNull(command), headers, body);
        command = null;
        headers = new LinkedHashMap<>();
        headerBytes = 0;
        inBody = false;
        return frame;
    }
}
