import { render } from 'preact';
import '../base.css';
import '../page.css';
import { connect } from '../run-state';
import { RunList } from './run-list';
import './run-list.css';

connect();
render(<RunList />, document.getElementById('rollscope-run-list') ?? document.body);
