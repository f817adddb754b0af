import { render } from 'preact';
import { adoptToken } from './api/token';
import { askBeforeLeavingWork } from './state/notices';
import { ignoreSecondClicks, keepScrollPosition } from './state/pointer';
import { App } from './views/app';

adoptToken();
// A new link that is pasted into an open console changes only the fragment. The page stays the same.
addEventListener('hashchange', ({ oldURL }) => adoptToken(oldURL) && location.reload());
askBeforeLeavingWork();
ignoreSecondClicks();
keepScrollPosition();

render(<App />, document.body);
