package io.crossdock.mqtt.codec;

/** The control packets (2.1.2). */
public enum PacketType {
    RESERVED(0x00),
    CONNECT(0x10),
    CONNACK(0x20),
    PUBLISH(0x30),
    PUBACK(0x40),
    PUBREC(0x50),
    PUBREL(0x62),
    PUBCOMP(0x70),
    SUBSCRIBE(0x82),
    SUBACK(0x90),
    UNSUBSCRIBE(0xA2),
    UNSUBACK(0xB0),
    PINGREQ(0xC0),
    PINGRESP(0xD0),
    DISCONNECT(0xE0),
    AUTH(0xF0);

    public static final int DUP_FLAG = 0x08;
    public static final int RETAIN_FLAG = 0x01;

    private static final PacketType[] BY_NUMBER = values();

    /** The packet's first byte, with the flags that it must have. */
    final int header;

    PacketType(int header) {
        this.header = header;
    }

    static PacketType of(int header) {
        return BY_NUMBER[header >> 4];
    }
}
