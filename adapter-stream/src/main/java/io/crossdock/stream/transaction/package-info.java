/** Transactional ids and their open transactions. */
@NullMarked
package io.crossdock.stream.transaction;

import org.jspecify.annotations.NullMarked;
