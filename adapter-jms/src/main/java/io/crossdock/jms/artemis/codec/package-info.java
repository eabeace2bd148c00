/** The packets and messages of Artemis's core protocol. */
@NullMarked
package io.crossdock.jms.artemis.codec;

import org.jspecify.annotations.NullMarked;
