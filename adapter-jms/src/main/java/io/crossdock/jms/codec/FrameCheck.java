package io.crossdock.jms.codec;

import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufInputStream;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.Arrays;
import org.apache.activemq.command.CommandTypes;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.MessageAck;
import org.jspecify.annotations.Nullable;

/**
 * Walks a frame before the marshallers see it, since they build whatever type, length and depth a frame names. Each
 * field may hold only the types that clients put there, and none of those leads back to itself, which bounds the depth.
 *
 * <p>In a layout a digit skips that many bytes. {@code s} is a string, {@code n} one that must be there, {@code b} bytes, {@code B} broker ids, {@code +} a string and
 * {@code ?} a flag that came with version 10, {@code -} something that only brokers send, and {@code !} an exception.
 * Any other capital is a nested object; see {@link #fits}.
 */
public final class FrameCheck {
    private static final String COMMAND = "41";
    private static final String MESSAGE = COMMAND + "PDTDMTs4s181D8sbbAC14B8s11B88?";
    private static final String[] COMMANDS = new String[128];
    private static final String[] PARTS = new String[128];

    static {
        COMMANDS[CommandTypes.WIREFORMAT_INFO] = "84b";
        COMMANDS[CommandTypes.CONNECTION_INFO] = COMMAND + "NsssB11111s";
        COMMANDS[CommandTypes.SESSION_INFO] = COMMAND + "S";
        COMMANDS[CommandTypes.CONSUMER_INFO] = COMMAND + "C1D441s+s1111B-111-";
        COMMANDS[CommandTypes.PRODUCER_INFO] = COMMAND + "PDB14";
        COMMANDS[CommandTypes.TRANSACTION_INFO] = COMMAND + "NT1";
        COMMANDS[CommandTypes.DESTINATION_INFO] = COMMAND + "ND18B";
        COMMANDS[CommandTypes.REMOVE_SUBSCRIPTION_INFO] = COMMAND + "Nss";
        COMMANDS[CommandTypes.KEEP_ALIVE_INFO] = COMMAND;
        COMMANDS[CommandTypes.SHUTDOWN_INFO] = COMMAND;
        COMMANDS[CommandTypes.REMOVE_INFO] = COMMAND + "I8";
        COMMANDS[CommandTypes.CONSUMER_CONTROL] = COMMAND + "D1C4111";
        COMMANDS[CommandTypes.CONNECTION_CONTROL] = COMMAND + "11111ss1b";
        COMMANDS[CommandTypes.MESSAGE_PULL] = COMMAND + "CD8sM";
        COMMANDS[CommandTypes.MESSAGE_ACK] = COMMAND + "DTC1MM4!";
        Arrays.fill(COMMANDS, CommandTypes.ACTIVEMQ_MESSAGE, CommandTypes.ACTIVEMQ_TEXT_MESSAGE + 1, MESSAGE);
        COMMANDS[CommandTypes.ACTIVEMQ_BLOB_MESSAGE] = MESSAGE + "ss1";
        // The failover transport replays its own markers of unanswered requests, which are responses.
        COMMANDS[CommandTypes.RESPONSE] = COMMAND + "4";

        Arrays.fill(PARTS, CommandTypes.ACTIVEMQ_QUEUE, CommandTypes.ACTIVEMQ_TEMP_TOPIC + 1, "n");
        PARTS[CommandTypes.DESTINATION_INFO] = COMMANDS[CommandTypes.DESTINATION_INFO];
        PARTS[CommandTypes.MESSAGE_ID] = "+P88";
        PARTS[CommandTypes.ACTIVEMQ_LOCAL_TRANSACTION_ID] = "8N";
        PARTS[CommandTypes.ACTIVEMQ_XA_TRANSACTION_ID] = "4bb";
        PARTS[CommandTypes.CONNECTION_ID] = "n";
        PARTS[CommandTypes.SESSION_ID] = "n8";
        PARTS[CommandTypes.CONSUMER_ID] = "n88";
        PARTS[CommandTypes.PRODUCER_ID] = "n88";
        PARTS[CommandTypes.BROKER_ID] = "s";
    }

    private final ByteBuf in;
    private final int version;
    private @Nullable String exception;

    private FrameCheck(ByteBuf in, int version) {
        this.in = in;
        this.version = version;
    }

    public static void checkType(int type) {
        if (type < 0 || COMMANDS[type] == null) {
            throw Refusal.invalid("no client sends a command of type " + type);
        }
    }

    /** Checks and reads a command, in the form that {@link Wire} takes. Throws a refusal if it is malformed. */
    public static DataStructure read(byte[] command) {
        checkType(command[1]);
        FrameCheck check = new FrameCheck(Unpooled.wrappedBuffer(command).skipBytes(2), command[0]);
        try {
            check.walk(COMMANDS[command[1]]);
        } catch (IndexOutOfBoundsException | IllegalArgumentException | IOException e) {
            throw Refusal.invalid("a field of a command of type " + command[1] + " does not fit its frame");
        }
        if (check.in.isReadable()) {
            throw Refusal.invalid("a command of type " + command[1] + " ends before its frame does");
        }
        DataStructure read = Wire.read(command);
        if (read instanceof MessageAck ack && check.exception != null) {
            ack.setPoisonCause(Refusal.invalid(check.exception));
        }
        return read;
    }

    private void walk(String layout) throws IOException {
        for (int i = 0; i < layout.length(); i++) {
            char field = layout.charAt(i);
            if (field >= '1' && field <= '8') {
                in.skipBytes(field - '0');
            } else if (field == '?') {
                in.skipBytes(version >= 10 ? 1 : 0);
            } else if ((field != '+' || version >= 10) && in.readBoolean()) {
                present(field);
            } else if (field == 'n') {
                throw Refusal.invalid("a destination or an id has no name");
            }
        }
    }

    private void present(char field) throws IOException {
        switch (field) {
            case 's', 'n', '+' -> in.skipBytes(in.readUnsignedShort());
            case 'b' -> in.skipBytes(in.readInt());
            case '!' -> takeException();
            case 'B' -> {
                int count = in.readUnsignedShort();
                if (count > Short.MAX_VALUE) {
                    throw new IOException();
                }
                for (int i = 0; i < count; i++) {
                    walk("R");
                }
            }
            default -> {
                int type = in.readByte();
                if (!fits(field, type)) {
                    throw Refusal.invalid("no client nests an object of type " + type + " there");
                }
                walk(PARTS[type]);
            }
        }
    }

    /** Keeps its text and hides it from the marshaller, which would construct the class that it names. */
    private void takeException() throws IOException {
        in.setBoolean(in.readerIndex() - 1, false);
        walk("s");
        exception = in.readBoolean() ? new ByteBufInputStream(in).readUTF() : "";
    }

    private static boolean fits(char field, int type) {
        return switch (field) {
            case 'A' -> type == CommandTypes.DESTINATION_INFO;
            case 'C' -> type == CommandTypes.CONSUMER_ID;
            case 'D' -> type >= CommandTypes.ACTIVEMQ_QUEUE && type <= CommandTypes.ACTIVEMQ_TEMP_TOPIC;
            case 'I' -> type >= CommandTypes.CONNECTION_ID && type <= CommandTypes.PRODUCER_ID;
            case 'M' -> type == CommandTypes.MESSAGE_ID;
            case 'N' -> type == CommandTypes.CONNECTION_ID;
            case 'P' -> type == CommandTypes.PRODUCER_ID;
            case 'R' -> type == CommandTypes.BROKER_ID;
            case 'S' -> type == CommandTypes.SESSION_ID;
            case 'T' ->
                type == CommandTypes.ACTIVEMQ_LOCAL_TRANSACTION_ID || type == CommandTypes.ACTIVEMQ_XA_TRANSACTION_ID;
            default -> false;
        };
    }
}
