package io.crossdock.amqp.v091.codec;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Every method, with its fields in wire order. A field is {@code name:type}: {@code b} a bit; {@code 1}, {@code 2},
 * {@code 4} or {@code 8} an unsigned number of that many bytes; {@code s} a short string; and {@code l} a long string
 * or a table, both of which stay as bytes.
 */
public enum MethodType {
    CONNECTION_START(10, 10, "major:1 minor:1 properties:l mechanisms:l locales:l"),
    CONNECTION_START_OK(10, 11, "properties:l mechanism:s response:l locale:s"),
    CONNECTION_TUNE(10, 30, "channelMax:2 frameMax:4 heartbeat:2"),
    CONNECTION_TUNE_OK(10, 31, "channelMax:2 frameMax:4 heartbeat:2"),
    CONNECTION_OPEN(10, 40, "virtualHost:s reserved:s insist:b"),
    CONNECTION_OPEN_OK(10, 41, "reserved:s"),
    CONNECTION_CLOSE(10, 50, "code:2 text:s classId:2 methodId:2"),
    CONNECTION_CLOSE_OK(10, 51, ""),
    CONNECTION_BLOCKED(10, 60, "reason:s"),
    CONNECTION_UNBLOCKED(10, 61, ""),
    CONNECTION_UPDATE_SECRET(10, 70, "secret:l reason:s"),
    CONNECTION_UPDATE_SECRET_OK(10, 71, ""),
    CHANNEL_OPEN(20, 10, "reserved:s"),
    CHANNEL_OPEN_OK(20, 11, "reserved:l"),
    CHANNEL_FLOW(20, 20, "active:b"),
    CHANNEL_FLOW_OK(20, 21, "active:b"),
    CHANNEL_CLOSE(20, 40, "code:2 text:s classId:2 methodId:2"),
    CHANNEL_CLOSE_OK(20, 41, ""),
    ACCESS_REQUEST(30, 10, "realm:s exclusive:b passive:b active:b write:b read:b"),
    ACCESS_REQUEST_OK(30, 11, "ticket:2"),
    EXCHANGE_DECLARE(
            40, 10, "ticket:2 exchange:s type:s passive:b durable:b autoDelete:b internal:b noWait:b arguments:l"),
    EXCHANGE_DECLARE_OK(40, 11, ""),
    EXCHANGE_DELETE(40, 20, "ticket:2 exchange:s ifUnused:b noWait:b"),
    EXCHANGE_DELETE_OK(40, 21, ""),
    EXCHANGE_BIND(40, 30, "ticket:2 destination:s exchange:s key:s noWait:b arguments:l"),
    EXCHANGE_BIND_OK(40, 31, ""),
    EXCHANGE_UNBIND(40, 40, "ticket:2 destination:s exchange:s key:s noWait:b arguments:l"),
    EXCHANGE_UNBIND_OK(40, 51, ""),
    QUEUE_DECLARE(50, 10, "ticket:2 queue:s passive:b durable:b exclusive:b autoDelete:b noWait:b arguments:l"),
    QUEUE_DECLARE_OK(50, 11, "queue:s messages:4 consumers:4"),
    QUEUE_BIND(50, 20, "ticket:2 queue:s exchange:s key:s noWait:b arguments:l"),
    QUEUE_BIND_OK(50, 21, ""),
    QUEUE_PURGE(50, 30, "ticket:2 queue:s noWait:b"),
    QUEUE_PURGE_OK(50, 31, "messages:4"),
    QUEUE_DELETE(50, 40, "ticket:2 queue:s ifUnused:b ifEmpty:b noWait:b"),
    QUEUE_DELETE_OK(50, 41, "messages:4"),
    QUEUE_UNBIND(50, 50, "ticket:2 queue:s exchange:s key:s arguments:l"),
    QUEUE_UNBIND_OK(50, 51, ""),
    BASIC_QOS(60, 10, "size:4 count:2 global:b"),
    BASIC_QOS_OK(60, 11, ""),
    BASIC_CONSUME(60, 20, "ticket:2 queue:s consumer:s noLocal:b noAck:b exclusive:b noWait:b arguments:l"),
    BASIC_CONSUME_OK(60, 21, "consumer:s"),
    BASIC_CANCEL(60, 30, "consumer:s noWait:b"),
    BASIC_CANCEL_OK(60, 31, "consumer:s"),
    BASIC_PUBLISH(60, 40, "ticket:2 exchange:s key:s mandatory:b immediate:b"),
    BASIC_RETURN(60, 50, "code:2 text:s exchange:s key:s"),
    BASIC_DELIVER(60, 60, "consumer:s tag:8 redelivered:b exchange:s key:s"),
    BASIC_GET(60, 70, "ticket:2 queue:s noAck:b"),
    BASIC_GET_OK(60, 71, "tag:8 redelivered:b exchange:s key:s messages:4"),
    BASIC_GET_EMPTY(60, 72, "reserved:s"),
    BASIC_ACK(60, 80, "tag:8 multiple:b"),
    BASIC_REJECT(60, 90, "tag:8 requeue:b"),
    BASIC_RECOVER_ASYNC(60, 100, "requeue:b"),
    BASIC_RECOVER(60, 110, "requeue:b"),
    BASIC_RECOVER_OK(60, 111, ""),
    BASIC_NACK(60, 120, "tag:8 multiple:b requeue:b"),
    CONFIRM_SELECT(85, 10, "noWait:b"),
    CONFIRM_SELECT_OK(85, 11, ""),
    TX_SELECT(90, 10, ""),
    TX_SELECT_OK(90, 11, ""),
    TX_COMMIT(90, 20, ""),
    TX_COMMIT_OK(90, 21, ""),
    TX_ROLLBACK(90, 30, ""),
    TX_ROLLBACK_OK(90, 31, "");

    private static final Map<Integer, MethodType> BY_ID =
            Arrays.stream(values()).collect(Collectors.toMap(type -> type.id, type -> type));

    /** The class in the high half, and the method in the low. */
    public final int id;

    /** A letter for each field. */
    public final String fieldTypes;

    @SuppressWarnings("ImmutableEnumChecker") // Never changed once it is built.
    private final Map<String, Integer> fieldIndexes = new HashMap<>();

    MethodType(int classId, int methodId, String fields) {
        id = classId << 16 | methodId;
        StringBuilder types = new StringBuilder();
        for (String field : fields.isEmpty() ? new String[0] : fields.split(" ", -1)) {
            fieldIndexes.put(field.substring(0, field.length() - 2).intern(), types.length());
            types.append(field.charAt(field.length() - 1));
        }
        fieldTypes = types.toString();
    }

    static MethodType of(int id) {
        MethodType type = BY_ID.get(id);
        if (type == null) {
            throw ReplyCode.NOT_IMPLEMENTED.error(
                    "method " + (id & 0xffff) + " of class " + (id >>> 16) + " is not served");
        }
        return type;
    }

    /** -1 if there is no such field. */
    int indexOf(String field) {
        return fieldIndexes.getOrDefault(field, -1);
    }

    public Method with(Object... fields) {
        return new Method(this, fields);
    }

    /** As the specification spells it: {@code basic.get-ok}. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replaceFirst("_", ".").replace('_', '-');
    }
}
