import { render } from 'preact';
import { adoptToken } from './api/token';
import { ignoreSecondClicks, keepScrollPosition } from './state/pointer';
import { App } from './views/app';

adoptToken();
// A new link that is pasted into an open console changes only the fragment.
addEventListener('hashchange', () => adoptToken() && location.reload());
ignoreSecondClicks();
keepScrollPosition();

render(<App />, document.body);
