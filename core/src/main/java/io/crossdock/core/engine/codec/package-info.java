/** The stored encodings of values and messages. They are part of the data format: add to them, never change them. */
@NullMarked
package io.crossdock.core.engine.codec;

import org.jspecify.annotations.NullMarked;
