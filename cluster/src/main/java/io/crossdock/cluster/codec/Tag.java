package io.crossdock.cluster.codec;

/** What stands before a value that is in no table. A record or an enum has its id there, and then its length. */
final class Tag {
    static final int NULL = 0;
    static final int FALSE = 1;
    static final int TRUE = 2;
    static final int SHORT = 3;
    static final int INT = 4;
    static final int LONG = 5;
    static final int DOUBLE = 6;
    static final int TEXT = 7;
    static final int BYTES = 8;
    static final int BUFFER = 9;
    static final int LONGS = 10;
    static final int LIST = 11;
    static final int SET = 12;
    static final int MAP = 13;
    static final int OPTIONAL = 14;
    static final int MESSAGE = 15;
    static final int TOPIC = 16;
    static final int REFUSAL = 17;

    private Tag() {}
}
